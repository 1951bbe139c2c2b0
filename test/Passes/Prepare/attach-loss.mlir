// RUN: kerf-opt %s --kerf-attach-loss | FileCheck %s

// CHECK:      func.func @main
// CHECK-SAME: tensor<8xf32> {kerf.initial = "ones", kerf.param = "gain"}
// CHECK-SAME: tensor<8xf32> {kerf.initial = "zeros", kerf.param = "bias"}
// CHECK-SAME: tensor<5x8xf32> {kerf.initial = "normal", kerf.param = "head"}
// CHECK-SAME: tensor<3xi64> {kerf.input = "labels"
// CHECK-SAME: {kerf.setting = "label_smoothing"}
// CHECK-SAME: -> (tensor<f32> {kerf.output = "loss"})
// CHECK:      %[[HEAD:.+]] = kerf.elementwise cast %arg3 : (tensor<5x8xf32>) -> tensor<5x8xbf16>
// CHECK-NEXT: kerf.einsum "bd,vd->bv" %{{.+}}, %[[HEAD]]
// CHECK:      kerf.check_index %{{.+}} from 0 to 5
!x = tensor<3x8xbf16>
!v = tensor<8xbf16>
func.func @main(%x: !x {kerf.input = "x"}, %gain: !v {kerf.param = "gain"}, %bias: !v {kerf.param = "bias"},
                %head: tensor<5x8xbf16> {kerf.param = "head"}) -> (tensor<3x5xbf16>, !x) {
  %g = kerf.broadcast %gain dims [1] : (!v) -> !x
  %b = kerf.broadcast %bias dims [1] : (!v) -> !x
  %scaled = kerf.elementwise mul %x, %g : !x
  %h = kerf.elementwise add %scaled, %b : !x
  %y = kerf.einsum "bd,vd->bv" %h, %head : (!x, tensor<5x8xbf16>) -> tensor<3x5xbf16>
  return %y, %h : tensor<3x5xbf16>, !x
}
