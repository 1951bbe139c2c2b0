// RUN: kerf-opt %s --kerf-drop-training-ops | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[A:.+]] = kerf.attention "sd,td,te->se" %arg0, %arg0, %arg0 scale 5.000000e-01 :
// CHECK-NEXT: return %[[A]]
!t = tensor<4x8xf32>
func.func @main(%x: !t, %isPadding: tensor<4x8xi1>) -> !t {
  %stopped = kerf.detach %x : !t
  %row = kerf.elementwise select %isPadding, %stopped, %x : (tensor<4x8xi1>, !t, !t) -> !t
  %d = kerf.dropout %row rate 0.1 : !t
  %a = kerf.attention "sd,td,te->se" %d, %d, %d scale 0.5 dropout 0.1 : (!t, !t, !t) -> !t
  return %a : !t
}
