// A model that mixes the examples of its batch gets one microbatch, unless more were asked for. The
// passes say so by the code of their error, which has to survive a diagnostic.

// RUN: split-file %s %t
// RUN: kerf plan %t/centered.mlir --train --mesh pp=2 2>&1 | FileCheck %s
// RUN: kerf plan %t/scan.mlir --train --mesh pp=2 2>&1 | FileCheck %s
// CHECK:      warning: {{.*}}cannot run one microbatch at a time
// CHECK-NEXT: note: the pipeline has one microbatch, so its stages take turns

// RUN: echo '{"table": ["0F0 0F1 0B0 0B1", "1F0 1B0 1F1 1B1"]}' > %t/table.json
// RUN: %exits 1 kerf plan %t/scan.mlir --train --mesh pp=2 --schedule %t/table.json | FileCheck %s --check-prefix=TABLE
// TABLE:      error: {{.*}}cannot run one microbatch at a time
// TABLE-NEXT: note: give --schedule a table for one microbatch

//--- centered.mlir
!t = tensor<4x8xf32>
!w = tensor<8x8xf32>
func.func @main(%x: !t {kerf.input = "x"}, %v: !w {kerf.param = "v"}, %w: !w {kerf.param = "w"}) -> !t {
  %sum = kerf.reduce sum %x dims [0] : (!t) -> tensor<8xf32>
  %each = kerf.broadcast %sum dims [1] : (tensor<8xf32>) -> !t
  %c = kerf.elementwise sub %x, %each : !t
  %h = kerf.einsum "bd,fd->bf" %c, %v : (!t, !w) -> !t loc("first")
  %y = kerf.einsum "bd,fd->bf" %h, %w : (!t, !w) -> !t loc("second")
  return %y : !t
}

//--- scan.mlir
!t = tensor<4x8xf32>
!w = tensor<8x8xf32>
func.func @main(%x: !t {kerf.input = "x"}, %v: !w {kerf.param = "v"}, %w: !w {kerf.param = "w"}) -> !t {
  %s = kerf.scan %x dim 0 : !t
  %h = kerf.einsum "bd,fd->bf" %s, %v : (!t, !w) -> !t loc("first")
  %y = kerf.einsum "bd,fd->bf" %h, %w : (!t, !w) -> !t loc("second")
  return %y : !t
}
