// What an unrolled scan writes is one concatenation, and what it reads back is the row itself.
// RUN: kerf-opt %s --kerf-convert-stablehlo | FileCheck %s

// CHECK:      func.func @main
// CHECK-NEXT: %[[ALL:.*]] = kerf.concat %arg1, %arg0, %arg2 dim 0
// CHECK-NEXT: return %[[ALL]], %arg2
func.func @main(%a: tensor<1x4xf32>, %b: tensor<1x4xf32>, %c: tensor<1x4xf32>) -> (tensor<3x4xf32>, tensor<1x4xf32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.add %one, %one : tensor<i32>
  %past = stablehlo.multiply %two, %two : tensor<i32>
  %0 = stablehlo.constant dense<0.0> : tensor<3x4xf32>
  %1 = stablehlo.dynamic_update_slice %0, %a, %one, %zero : (tensor<3x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<3x4xf32>
  %2 = stablehlo.dynamic_update_slice %1, %b, %zero, %zero : (tensor<3x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<3x4xf32>
  %3 = stablehlo.dynamic_update_slice %2, %c, %two, %zero : (tensor<3x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<3x4xf32>
  %last = stablehlo.dynamic_slice %3, %past, %zero, sizes = [1, 4] : (tensor<3x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1x4xf32>
  return %3, %last : tensor<3x4xf32>, tensor<1x4xf32>
}
