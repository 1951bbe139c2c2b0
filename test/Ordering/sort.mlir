// Sorts give the same indices on uneven meshes, and as LLVM's own tools run their upstream form.
// RUN: %python %S/../Upstream/Inputs/agree.py %s --seeds 3

!x = tensor<3x11xf32>
!order = tensor<3x11xi64>
func.func @main(%x: !x {kerf.input = "special"}, %n: tensor<7x2x3xi32> {kerf.input = "index"})
    -> (!order {kerf.output = "up"}, !x {kerf.output = "sorted"}, tensor<3x4xi64> {kerf.output = "total"},
        tensor<5x2x3xi64> {kerf.output = "down"}) {
  %up = kerf.argsort %x dim 1 : (!x) -> !order
  %sorted = kerf.gather "bv,bs->bs" %x[%up] : (!x, !order) -> !x
  %total = kerf.argsort descending total_order %x dim 1 : (!x) -> tensor<3x4xi64>
  %down = kerf.argsort descending %n dim 0 : (tensor<7x2x3xi32>) -> tensor<5x2x3xi64>
  return %up, %sorted, %total, %down : !order, !x, tensor<3x4xi64>, tensor<5x2x3xi64>
}
