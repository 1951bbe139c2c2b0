# gradients.sh FOLDER SCRATCH [OPTION...] trains the archive of a folder in test/Models for one step
# with these options, and compares its gradients with PyTorch's.
set -eu
folder=$1 scratch=$2
shift 2
rm -f "$scratch"
kerf train "$folder/model.pt2" --data "$folder/inputs.safetensors" --steps 1 --quiet \
  --save-grads "$scratch" "$@"
compare-tensors "$scratch" "$folder/grads.safetensors" 1e-4
