// The loss is finite: tanh takes the logarithm's infinity back. Its slope there is 0, and 0 / 0 is NaN.
// RUN: rm -rf %t && mkdir %t && %tensors write %t/weights "scale=[1.0, 1.0]"
// RUN: %tensors write %t/batch.safetensors "x=[[1.0, 2.0], [1.0, 3.0], [0.0, 1.0]]" "labels=[0, 0, 1]"
// DEFINE: %{train} = %exits 1 kerf train %s --weights %t/weights --data %t/batch.safetensors --steps 1 --quiet --stop-on-nan
// RUN: %{train} | FileCheck %s
// RUN: %{train} --mesh dp=2 --microbatches 2 | FileCheck %s
// CHECK: error: the first NaN of step 1 is from the div in the backward pass of 'log', in 1 element

// What is computed from a weight alone is looked at too, though its gradient reads it.
// RUN: %tensors write %t/weights "scale=[1.0, -1.0]"
// RUN: %{train} | FileCheck %s --check-prefix=WEIGHT
// WEIGHT: error: the first NaN of step 1 is from the sqrt in 'root', in 1 element

func.func @main(%x: tensor<3x2xf32> {kerf.input = "x"}, %scale: tensor<2xf32> {kerf.param = "scale"})
    -> tensor<3x2xf32> {
  %root = kerf.elementwise sqrt %scale : tensor<2xf32> loc("root")
  %wide = kerf.broadcast %root dims [1] : (tensor<2xf32>) -> tensor<3x2xf32> loc("scale")
  %scaled = kerf.elementwise mul %x, %wide : tensor<3x2xf32> loc("scale")
  %log = kerf.elementwise log %scaled : tensor<3x2xf32> loc("log")
  %y = kerf.elementwise tanh %log : tensor<3x2xf32> loc("squash")
  return %y : tensor<3x2xf32>
}
