// A query whose mask is the lowest f32 throughout weighs its keys equally, in bf16 too. Minus infinity
// still hides every key.
// RUN: %tensors write %t.in 'x=[[2.0], [4.0]]' 'mask=[[-3.4028234e38, -3.4028234e38], [-1e999, -1e999]]'
// RUN: kerf run %s --precision bf16 --weights %t.in --inputs %t.in --outputs %t.out
// RUN: %tensors show %t.out | FileCheck %s
// CHECK: output_0 [2, 1]: 3 0;
!x = tensor<2x1xf32>
func.func @main(%x: !x {kerf.param = "x"}, %mask: tensor<2x2xf32> {kerf.input = "mask"}) -> !x {
  %o = kerf.attention "sd,td,te,st->se" %x, %x, %x mask %mask scale 1.0 : (!x, !x, !x, tensor<2x2xf32>) -> !x
  return %o : !x
}
