// A one-hot product with shifted logits becomes a lookup in the logits themselves.
// RUN: kerf-opt %s --kerf-raise-cross-entropy | FileCheck %s --implicit-check-not=kerf.reduce
// CHECK: %[[PICKED:.+]] = kerf.gather "gh,g->g" %arg0[%arg2]
// CHECK-NEXT: kerf.elementwise sub %[[PICKED]], %arg1

// A label that is no class has a one-hot row of zeros, whatever the shift is.
// RUN: %evaluate %s a=2 '{"x": [null, "a"]}' 'x=[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]]' \
// RUN:   'shift=[10.0, 20.0, 30.0]' 'label=[2, -100, 3]' | FileCheck %s --check-prefix=VALUES
// VALUES: output_0 [3]: -7 0 0;

// Counting along the rows is no one-hot of the classes.
// RUN: sed 's/iota dim 1/iota dim 0/' %s | kerf-opt --kerf-raise-cross-entropy \
// RUN:   | FileCheck %s --check-prefix=STAYS --implicit-check-not=kerf.gather
// STAYS: kerf.reduce sum
!x = tensor<3x3xf32>
!i = tensor<3x3xi64>
!row = tensor<3xf32>
func.func @main(%x: !x {kerf.input = "x"}, %shift: !row {kerf.input = "shift"},
                %label: tensor<3xi64> {kerf.input = "label"}) -> !row {
  %class = kerf.iota dim 1 : !i
  %labels = kerf.broadcast %label dims [0] : (tensor<3xi64>) -> !i
  %is = kerf.elementwise eq %labels, %class : (!i, !i) -> tensor<3x3xi1>
  %hot = kerf.elementwise cast %is : (tensor<3x3xi1>) -> !x
  %shifts = kerf.broadcast %shift dims [0] : (!row) -> !x
  %y = kerf.elementwise sub %x, %shifts : !x
  %terms = kerf.elementwise mul %hot, %y : !x
  %sum = kerf.reduce sum %terms dims [1] : (!x) -> !row
  return %sum : !row
}
