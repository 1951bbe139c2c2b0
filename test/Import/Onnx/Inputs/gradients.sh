# gradients.sh FOLDER SCRATCH [OPTION...] trains each model in FOLDER/trained for a step with these
# options, and compares its gradients with those beside it.
set -eu
root=$1 scratch=$2
shift 2
for model in "$root"/trained/*.onnx; do
  echo "$model"
  rm -f "$scratch"
  kerf train "$model" --data "$root/batch.safetensors" --steps 1 --save-grads "$scratch" "$@"
  compare-tensors "$scratch" "${model%.onnx}.safetensors" 1e-5
done
