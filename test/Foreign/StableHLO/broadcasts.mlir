// JAX's dimensions of size 1 leave no reshape, and arithmetic is not repeated along a broadcast.
// RUN: kerf-opt %s --kerf-convert-stablehlo | FileCheck %s --implicit-check-not=reshape

// CHECK:      %[[SUM:.*]] = kerf.reduce sum %arg0 dims [1]
// CHECK:      %[[MEAN:.*]] = kerf.elementwise div %[[SUM]], {{.*}} : tensor<8xf32>
// CHECK-NEXT: %[[WIDE:.*]] = kerf.broadcast %[[MEAN]] dims [0] : (tensor<8xf32>) -> tensor<8x16xf32>
// CHECK-NEXT: kerf.elementwise sub %arg0, %[[WIDE]]
func.func @main(%x: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<8x16xf32>, tensor<f32>) -> tensor<8xf32>
  %kept = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<8xf32>) -> tensor<8x1xf32>
  %count = stablehlo.constant dense<16.0> : tensor<8x1xf32>
  %mean = stablehlo.divide %kept, %count : tensor<8x1xf32>
  %wide = stablehlo.broadcast_in_dim %mean, dims = [0, 1] : (tensor<8x1xf32>) -> tensor<8x16xf32>
  %y = stablehlo.subtract %x, %wide : tensor<8x16xf32>
  return %y : tensor<8x16xf32>
}
