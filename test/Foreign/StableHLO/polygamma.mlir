// Far below zero too. The answers are SciPy's.
// RUN: %evaluate %s - {} 'input_0=[1.0, 2, 1]' 'input_1=[-11.625, -40.25, 3]' | FileCheck %s
// CHECK: output_0 [3]: 11.4805 124.025 0.394934;

func.func @main(%order: tensor<3xf32>, %x: tensor<3xf32>) -> tensor<3xf32> {
  %y = chlo.polygamma %order, %x : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  return %y : tensor<3xf32>
}
