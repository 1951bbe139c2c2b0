// Ops of the specification that JAX does not print for a CPU.
// RUN: %evaluate %s '' '{}' 'input_0=[[4.0, 99], [2, 10]]' 'input_1=[2, -1, 1, -3]' 'input_2=[5, -3, -2, 3]' | FileCheck %s

!m = tensor<2x2xf32>
!v = tensor<2xf32>
!i = tensor<4xi32>
func.func @main(%a: !m, %base: !i, %exponent: !i) -> (!m, !m, !i, !i, !m, !v, tensor<i32>, tensor<4xi1>) {
  // CHECK: output_0 [2, 2]: 2 0 1 3;
  %factor = stablehlo.cholesky %a, lower = true : !m
  // CHECK: output_1 [2, 2]: 2 49.5 0 -13.1667;
  %x = "stablehlo.triangular_solve"(%factor, %a) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (!m, !m) -> !m
  // CHECK: output_2 [4]: 32 -1 1 -27;
  %power = stablehlo.power %base, %exponent : !i
  // CHECK: output_3 [4]: -1 4 3 6;
  %mapped = "stablehlo.map"(%base, %exponent) ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %square = stablehlo.multiply %p, %p : tensor<i32>
    %rest = stablehlo.subtract %square, %q : tensor<i32>
    stablehlo.return %rest : tensor<i32>
  }) {dimensions = array<i64: 0>} : (!i, !i) -> !i
  // CHECK: output_4 [2, 2]: 4 4 0 0;
  // CHECK: output_5 [2]: 3 54.5;
  %two = stablehlo.constant dense<2.0> : !v
  %normal:3 = "stablehlo.batch_norm_training"(%a, %two, %two) {epsilon = 0.0 : f32, feature_index = 1 : i64} : (!m, !v, !v) -> (!m, !v, !v)
  // The sum is taken in the wider type of its body.
  // CHECK: output_6 []: 450;
  %bytes = stablehlo.constant dense<[200, 250]> : tensor<2xui8>
  %none = stablehlo.constant dense<0> : tensor<ui8>
  %wide = "stablehlo.reduce"(%bytes, %none) ({
  ^bb0(%p: tensor<ui32>, %q: tensor<ui32>):
    %sum = stablehlo.add %p, %q : tensor<ui32>
    stablehlo.return %sum : tensor<ui32>
  }) {dimensions = array<i64: 0>} : (tensor<2xui8>, tensor<ui8>) -> tensor<ui32>
  %total = stablehlo.convert %wide : (tensor<ui32>) -> tensor<i32>
  // CHECK: output_7 [4]: 1 0 1 1;
  %left = stablehlo.constant dense<[-0.0, 0.0, 0x7F800000, -2.0]> : tensor<4xf32>
  %right = stablehlo.constant dense<[0.0, 0.0, 0x7FC00000, -1.0]> : tensor<4xf32>
  %less = stablehlo.compare LT, %left, %right, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %factor, %x, %power, %mapped, %normal#0, %normal#1, %total, %less : !m, !m, !i, !i, !m, !v, tensor<i32>, tensor<4xi1>
}
