// RUN: kerf check %s --mesh a=2
// RUN: kerf-opt %s --kerf-parallelize=mesh=a=2 --kerf-to-upstream | FileCheck %s --implicit-check-not=dist.

// Both products are split as the constraint between them says.
// CHECK: linalg.matmul ins(%{{.*}} : tensor<4x8xf32>, tensor<8x3xf32>)
// CHECK: linalg.matmul ins(%{{.*}} : tensor<4x3xf32>, tensor<3x8xf32>)
// CHECK: shard.all_reduce
func.func @main(%x: tensor<4x8xf32> {kerf.input = "x"}, %up: tensor<8x6xf32> {kerf.param = "up"},
                %down: tensor<6x8xf32> {kerf.param = "down"}) -> tensor<4x8xf32> {
  %narrow = arith.constant dense<0.0> : tensor<4x6xf32>
  %wide = arith.constant dense<0.0> : tensor<4x8xf32>
  %h = linalg.matmul ins(%x, %up : tensor<4x8xf32>, tensor<8x6xf32>) outs(%narrow : tensor<4x6xf32>) -> tensor<4x6xf32>
  %c = dist.constraint %h to #dist.layout<[_, a]> : tensor<4x6xf32>
  %y = linalg.matmul ins(%c, %down : tensor<4x6xf32>, tensor<6x8xf32>) outs(%wide : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
