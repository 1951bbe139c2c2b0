// RUN: kerf-opt %s --kerf-simplify-masks | kerf-opt | FileCheck %s
// RUN: %python %S/../Upstream/Inputs/agree.py %s --seeds 2

!x = tensor<9x4xf32>
!row = tensor<9xi64>
!square = tensor<9x9xi64>
!mask = tensor<9x9xi1>
!bound = tensor<9xi32>
func.func @main(%x: !x {kerf.input = "x"}, %ids: !row {kerf.input = "index"})
    -> (!x {kerf.output = "counted"}, !x {kerf.output = "given"}, !x {kerf.output = "dq"}, !x {kerf.output = "dk"}) {
  %zero = kerf.splat 0 : !row
  %starts = kerf.elementwise eq %ids, %zero : (!row, !row) -> tensor<9xi1>
  %ones = kerf.elementwise cast %starts : (tensor<9xi1>) -> !row
  %numbers = kerf.scan %ones dim 0 : !row
  %ofQueries = kerf.broadcast %numbers dims [0] : (!row) -> !square
  %ofKeys = kerf.broadcast %numbers dims [1] : (!row) -> !square
  %together = kerf.elementwise eq %ofKeys, %ofQueries : (!square, !square) -> !mask
  // CHECK: kerf.attention "sd,td,te,s,s->se" %arg0, %arg0, %arg0 scale 5.0{{0*}}e-01 key_range %{{[0-9]+}}, %{{[0-9]+}} :
  %counted = kerf.attention "sd,td,te,st->se" %x, %x, %x mask %together scale 0.5 : (!x, !x, !x, !mask) -> !x

  // Numbers that come from an input may return to an earlier one, so they are no ranges.
  %rows = kerf.broadcast %ids dims [0] : (!row) -> !square
  %columns = kerf.broadcast %ids dims [1] : (!row) -> !square
  %same = kerf.elementwise eq %rows, %columns : (!square, !square) -> !mask
  // CHECK: kerf.attention "sd,td,te,st->se" {{.*}} mask
  %given = kerf.attention "sd,td,te,st->se" %x, %x, %x mask %same scale 0.5 : (!x, !x, !x, !mask) -> !x

  %begins = kerf.elementwise cast %numbers : (!row) -> !bound
  %ends = kerf.splat 7 : !bound
  %out = kerf.attention "sd,td,te,s,s->se" %x, %x, %x scale 0.5 key_range %begins, %ends : (!x, !x, !x, !bound, !bound) -> !x
  // CHECK: kerf.attention_grad {{.*}} key_range
  %dq, %dk, %dv = kerf.attention_grad %x, %x, %x, %out, %x scale 0.5 key_range %begins, %ends
      : (!x, !x, !x, !x, !x, !bound, !bound) -> (!x, !x, !x)
  return %counted, %given, %dq, %dk : !x, !x, !x, !x
}
