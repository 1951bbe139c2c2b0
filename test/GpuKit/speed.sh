# The part of `run` that times the training steps of gpu-steps.txt, beside PyTorch's.
# shellcheck shell=bash disable=SC2154

warm_up_steps=5 timed_steps=20
python=${PEER_PYTHON:-python3}
# Each line has a model, a side, and then milliseconds or "-", and a remark.
times=build/logs/times.tsv

record() { printf '%s\t%s\t%s\t%s\n' "$model" "$side" "$1" "$2" >>"$times"; }

not_measured() {
  skip "$model $side" "not measured: $1"
  record - "$1"
}

# Runs a side's command. Both take these options, and write these lists.
take_steps() {
  timeout "$seconds" "$@" --data "models/$model/tokens.bin" --lr 1e-4 \
    --steps $((warm_up_steps + timed_steps)) --report "$report" >"$log" 2>&1 </dev/null
}

# A time counts only if the steps learnt their one batch. The sides draw different weights from one
# distribution, so their first losses are near each other.
judge_losses() {
  list_of losses "$report" | awk -v wanted="${first_losses[$model]:-}" '
    NR == 1 { first = $1 } { last = $1 }
    END {
      printf "the loss went from %.3f to %.3f", first, last
      if (last !~ /^ *[0-9]/ || !(last < first)) exit 1
      if (wanted != "" && (first / wanted - 1) ^ 2 > 0.05 ^ 2) {
        printf ", but kerf starts at %.3f", wanted
        exit 1
      }
    }'
}

# conclude REMARK [TARGET]: the target bounds kerf's time over this side's.
conclude() {
  local losses milliseconds verdict=
  if ! losses=$(judge_losses); then
    fail "$model $side" "$losses" "$log"
    record - "$losses"
    return
  fi
  milliseconds=$(median_microseconds "$report" "$warm_up_steps" | awk '{ printf "%.2f", $1 / 1000 }')
  if [[ $side == kerf ]]; then
    own_times[$model]=$milliseconds
    first_losses[$model]=$(list_of losses "$report" | head -n 1)
  elif [[ -n ${own_times[$model]:-} ]]; then
    verdict=$(awk -v ours="${own_times[$model]}" -v theirs="$milliseconds" -v target="$2" 'BEGIN {
      printf "; kerf takes %.3f of it, target %s: %s", ours / theirs, target,
        ours / theirs <= target ? "met" : "missed" }')
  fi
  note pass "$model $side" "median step $milliseconds ms$verdict"
  echo "      $1; $losses"
  show_warnings "$log"
  record "$milliseconds" "$1; $losses$(show_warnings "$log" | sed 's/^ */; /' | tr -d '\n')"
  ((++passed))
}

time_kerf() {
  if take_steps "build/$model" --token-type uint32 --quiet; then
    local gpu
    gpu=$(nvidia-smi --query-gpu=name --format=csv,noheader 2>/dev/null | sort -u | paste -sd /)
    conclude "$batch x $length tokens on ${gpu:-an unnamed GPU}${KERF_CUDNN:+, KERF_CUDNN=$KERF_CUDNN}"
  elif grep -q '^error: .* of device memory' "$log"; then
    not_measured "$(sed -n 's/^error: //p' "$log" | head -n 1)"
  else
    fail "$model $side" "the program failed" "$log"
    record - "kerf's program failed; see $PWD/$log"
  fi
}

# time_pytorch TARGET [OPTION]
time_pytorch() {
  if [[ -n $lack ]]; then
    not_measured "$lack"
  elif take_steps "$python" torch_gpu.py "models/$model/config.json" --seq-len "$length" "${@:2}"; then
    conclude "$(grep '^PyTorch ' "$log" | tail -n 1)" "$1"
  else
    not_measured "torch_gpu.py ended with status $?: $(grep . "$log" | tail -n 1)"
  fi
}

# torch.compile takes longest to start, so it comes last: a run that is cut short has the rest.
time_models() {
  (($# > 0)) || return 0
  local -A own_times=() first_losses=()
  local lack='' side model batch length log report
  ((gpus == 0)) || "$python" -c 'import torch' 2>/dev/null ||
    lack="'$python' has no PyTorch. Set PEER_PYTHON to one that has"
  for side in kerf eager compile; do
    for model; do
      read -r _ batch length < <(grep "^$model " <<<"$timed_table")
      log=build/logs/$model-$side.log report=build/logs/$model-$side.json
      if ((gpus == 0)); then
        not_measured "there is no GPU"
      elif [[ $side == kerf ]]; then
        time_kerf
      elif [[ $side == eager ]]; then
        time_pytorch 1
      else
        time_pytorch 0.9 --compile
      fi
    done
  done
}
