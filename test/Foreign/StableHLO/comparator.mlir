// A comparator that compares no keys still sorts, and keeps ties in their order.
// RUN: %evaluate %s dp=2 '{}' 'input_0=[[31, 12, 25, 11, 30, 7, 20], [9, 8, 7, 19, 1, 10, 0]]' | FileCheck %s

// CHECK: output_0 [2, 7]: 7 12 11 25 20 31 30 9 8 7 1 0 19 10;
func.func @main(%x: tensor<2x7xi32>) -> tensor<2x7xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %ten = stablehlo.constant dense<10> : tensor<i32>
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %p = stablehlo.divide %a, %ten : tensor<i32>
    %q = stablehlo.divide %b, %ten : tensor<i32>
    %gap = stablehlo.subtract %p, %q : tensor<i32>
    %less = stablehlo.compare LT, %gap, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 1 : i64, is_stable = true} : (tensor<2x7xi32>) -> tensor<2x7xi32>
  return %y : tensor<2x7xi32>
}
