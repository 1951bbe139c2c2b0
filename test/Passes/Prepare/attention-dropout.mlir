// RUN: kerf-opt %s --kerf-number-dropouts --cse | FileCheck %s --check-prefix=NUMBERED
// RUN: kerf-opt %s --kerf-expand-dropout | kerf-opt | FileCheck %s
// RUN: kerf-opt %s --kerf-expand-dropout --kerf-drop-training-ops | FileCheck %s --check-prefix=DROPPED

// NUMBERED: dropout 2.500000e-01 stream 4
// NUMBERED: kerf.dropout %arg0 rate 5.000000e-01 stream 3
// NUMBERED: kerf.dropout %arg0 rate 5.000000e-01 stream 5

// CHECK:      kerf.attention "shd,thd,the,hs->she" {{.*}} dropout 2.500000e-01 row_state
// CHECK-SAME: tensor<2x4xi64>) ->

// DROPPED: kerf.attention "shd,thd,the->she" %arg0, %arg0, %arg0 scale 5.000000e-01 :
!t = tensor<4x2x8xf32>
func.func @main(%x: !t) -> (!t, !t, !t) {
  %a = kerf.attention "shd,thd,the->she" %x, %x, %x scale 0.5 dropout 0.25 : (!t, !t, !t) -> !t
  %b = kerf.dropout %x rate 0.5 stream 3 : !t
  %c = kerf.dropout %x rate 0.5 : !t
  return %a, %b, %c : !t, !t, !t
}
