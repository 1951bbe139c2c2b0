// No size divides, so padding would show in every figure.
// RUN: rm -rf %t && mkdir %t && %python %S/Inputs/direct.py write %t
// DEFINE: %{step} = kerf train %s --weights %t/weights --data %t/batch.safetensors --steps 1 --quiet \
// DEFINE:   --stats %t/stats --stats-modules 'up|down'
// DEFINE: %{check} = %python %S/Inputs/direct.py check %t
// RUN: %{step} && %{check}
// RUN: %{step} --mesh fsdp=2,tp=2 --microbatches 3 --recompute full --stop-on-nan && %{check}
// RUN: %{step} --mesh pp=2,dp=2 --microbatches 3 --schedule zero-bubble && %{check}
// RUN: %{step} --mesh dp=2,tp=3 && %{check}
// RUN: FileCheck %s < %t/stats
// CHECK: {"version":1,"step":1,"module":"up","role":"output","index":0,"shape":[7,11],"dtype":"F32","layout":{{\[\[}}"dp"],["tp"]],"nans":0,

func.func @main(%x: tensor<7x4xf32> {kerf.input = "x"},
                %up: tensor<11x4xf32> {kerf.param = "up.weight"},
                %down: tensor<5x11xf32> {kerf.param = "down.weight"}) -> tensor<7x5xf32> {
  %h = kerf.einsum "bd,fd->bf" %x, %up : (tensor<7x4xf32>, tensor<11x4xf32>) -> tensor<7x11xf32> loc("up")
  %a = kerf.elementwise tanh %h : tensor<7x11xf32> loc("act")
  %y = kerf.einsum "bf,cf->bc" %a, %down : (tensor<7x11xf32>, tensor<5x11xf32>) -> tensor<7x5xf32> loc("down")
  return %y : tensor<7x5xf32>
}
