// The count of a weighted mean reads a buffer that only the last stage holds.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %tensors write start 'a=[[1.0, 0.0], [0.0, 1.0]]' 'b=[1.0, 1.0]' 'weights=[1.0, 3.0]'
// RUN: %tensors write batch 'x=[[1.0, 1.0]] * 2' 'y=[0, 1]'
// RUN: %tensors write held 'x=[[1.0, 1.0], [2.0, 2.0], [0.0, 0.0]]' 'y=[0, 1, 0]'
// RUN: kerf train %s --weights start --data batch --eval-data held --steps 1 --lr 0 --mesh pp=2 \
// RUN:   --split-points second | grep 'held-out loss 2.8000'

!x = tensor<2x2xf32>
!row = tensor<2xf32>
func.func @main(%x: !x {kerf.input = "x"}, %y: tensor<2xi64> {kerf.input = "y"}, %a: !x {kerf.param = "a"},
                %b: !row {kerf.param = "b"}, %weights: !row {kerf.param = "weights", kerf.buffer}) -> tensor<f32> {
  %h = kerf.einsum "bi,io->bo" %x, %a {kerf.scope = "first"} : (!x, !x) -> !x
  %each = kerf.einsum "bi,i->b" %h, %b {kerf.scope = "second"} : (!x, !row) -> !row
  %share = kerf.gather "v,b->b" %weights[%y] : (!row, tensor<2xi64>) -> !row
  %weighted = kerf.elementwise mul %each, %share : !row
  %sum = kerf.reduce sum %weighted dims [0] : (!row) -> tensor<f32>
  %count = kerf.reduce sum %share dims [0] : (!row) -> tensor<f32>
  %loss = kerf.elementwise div %sum, %count : tensor<f32>
  return %loss : tensor<f32>
}
