// RUN: kerf-opt %s --kerf-expand-dropout | FileCheck %s --implicit-check-not=kerf.dropout

// A quarter of the 2^24 values drops the element, and the rest are scaled by 4/3.
// CHECK:     tensor<i64> {kerf.setting = "random_key"}
// CHECK-DAG: kerf.iota dim 0
// CHECK-DAG: kerf.iota dim 1
// CHECK:     kerf.splat 4194304 :
// CHECK:     %[[KEPT:.+]] = kerf.elementwise ge
// CHECK:     kerf.splat 1.333
// CHECK:     kerf.elementwise select %[[KEPT]]
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %y = kerf.dropout %x rate 0.25 : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
