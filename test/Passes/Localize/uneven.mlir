// Sizes that no axis divides, through the collectives and both kinds of mask, against one rank.
// The maximum is of negative numbers and the sum of exponentials, so padding would show in both.

// RUN: split-file %s %t
// RUN: kerf-opt %t/model.mlir --kerf-parallelize='mesh=x=2,y=3 layout-map=%t/map.json' | FileCheck %s
// RUN: kerf check %t/model.mlir --mesh x=2,y=3 --layout-map %t/map.json
// RUN: kerf check %t/model.mlir --mesh x=4,y=2 --layout-map %t/map.json

// CHECK-DAG: dist.mask {{.*}} for sum
// CHECK-DAG: dist.mask {{.*}} for max
// CHECK-DAG: dist.all_reduce {{.*}} by max
// CHECK-DAG: dist.reduce_scatter
// CHECK-DAG: dist.all_to_all
// CHECK-DAG: dist.all_gather

//--- model.mlir
func.func @main(%x: tensor<7x11xf32>) -> (tensor<7xf32>, tensor<7xf32>, tensor<7x11xf32>, tensor<7x11xf32>) {
  %e = kerf.elementwise exp %x : tensor<7x11xf32>
  %n = kerf.elementwise neg %e : tensor<7x11xf32>
  %sum = kerf.reduce sum %e dims [1] : (tensor<7x11xf32>) -> tensor<7xf32>
  %max = kerf.reduce max %n dims [1] : (tensor<7x11xf32>) -> tensor<7xf32>
  return %sum, %max, %x, %x : tensor<7xf32>, tensor<7xf32>, tensor<7x11xf32>, tensor<7x11xf32>
}

//--- map.json
{
  "input_0": [null, ["x", "y"]],
  "output_0": [["x", "y"]],
  "output_1": [null],
  "output_2": [["x", "y"], null],
  "output_3": [null, null]
}
