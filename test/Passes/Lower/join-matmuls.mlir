// RUN: kerf-opt %s --split-input-file --kerf-lower | FileCheck %s

// Two weights that read one input lie end to end, and are one matrix. Nothing copies them.
// CHECK-LABEL: exec.program
// CHECK-DAG: %[[G:.+]] = exec.buffer parameter "gate" at 0
// CHECK-DAG: %[[U:.+]] = exec.buffer parameter "up" at 512
// CHECK: %[[W:.+]] = exec.adjoin %[[G]], %[[U]]
// CHECK-NOT: exec.launch
// CHECK: exec.view %[[W]] : memref<256xf32> as memref<1x8x32xf32, strided<[0, 1, 8]>>
// CHECK: exec.matmul
// CHECK-NOT: exec.matmul
!x = tensor<4x8xf32>
!w = tensor<16x8xf32>
!y = tensor<4x16xf32>
func.func @main(%x: !x {kerf.input = "x"}, %up: !w {kerf.param = "up"}, %gate: !w {kerf.param = "gate"}) -> !y {
  %g = kerf.einsum "nd,fd->nf" %x, %gate : (!x, !w) -> !y
  %u = kerf.einsum "nd,fd->nf" %x, %up : (!x, !w) -> !y
  %y = kerf.elementwise mul %g, %u : !y
  return %y : !y
}

// -----

// Weights of [in, out] would have to be copied side by side, so they stay apart.
// CHECK-LABEL: exec.program
// CHECK-NOT: exec.adjoin
// CHECK-COUNT-2: exec.matmul
!x = tensor<4x8xf32>
!w = tensor<8x16xf32>
!y = tensor<4x16xf32>
func.func @main(%x: !x {kerf.input = "x"}, %up: !w {kerf.param = "up"}, %gate: !w {kerf.param = "gate"}) -> !y {
  %g = kerf.einsum "nd,df->nf" %x, %gate : (!x, !w) -> !y
  %u = kerf.einsum "nd,df->nf" %x, %up : (!x, !w) -> !y
  %y = kerf.elementwise mul %g, %u : !y
  return %y : !y
}

// -----

// If they are cast in any case, the cast writes them side by side.
// CHECK-LABEL: exec.kernel @copy
// CHECK-SAME: space [8, 16]
// CHECK-DAG: exec.store %{{.+}}, %[[W:.+]][32, 1] : memref<256xbf16>
// CHECK-DAG: exec.store %{{.+}}, %[[W]][32, 1] offset 16 : memref<256xbf16>
// CHECK: exec.program
// CHECK: exec.matmul
// CHECK-NOT: exec.matmul
!x = tensor<4x8xbf16>
!master = tensor<8x16xf32>
!w = tensor<8x16xbf16>
!y = tensor<4x16xbf16>
func.func @main(%x: !x {kerf.input = "x"}, %a: !master {kerf.param = "a"}, %b: !master {kerf.param = "b"}) -> !y {
  %gate = kerf.elementwise cast %a : (!master) -> !w
  %g = kerf.einsum "nd,df->nf" %x, %gate : (!x, !w) -> !y
  %up = kerf.elementwise cast %b : (!master) -> !w
  %u = kerf.einsum "nd,df->nf" %x, %up : (!x, !w) -> !y
  %y = kerf.elementwise mul %g, %u : !y
  return %y : !y
}

// -----

// A sum of products is one product. One kernel writes both parts of its left operand.
// CHECK-LABEL: exec.kernel @exp_tanh
// CHECK-NOT: exec.kernel
// CHECK: exec.program
// CHECK: exec.matmul {{.+}} : memref<1x4x32xf32, {{.+}}, memref<1x32x8xf32,
// CHECK-NOT: exec.{{matmul|launch}}
!x = tensor<4x16xf32>
!w = tensor<16x8xf32>
!y = tensor<4x8xf32>
func.func @main(%x: !x {kerf.input = "x"}, %a: !w {kerf.param = "a"}, %b: !w {kerf.param = "b"}) -> !y {
  %e = kerf.elementwise exp %x : !x
  %ea = kerf.einsum "nf,fd->nd" %e, %a : (!x, !w) -> !y
  %t = kerf.elementwise tanh %x : !x
  %tb = kerf.einsum "nf,fd->nd" %t, %b : (!x, !w) -> !y
  %y = kerf.elementwise add %ea, %tb : !y
  return %y : !y
}

// -----

// A bias that would be a kernel of its own is the product's epilogue. One that a kernel follows is not.
// CHECK-LABEL: exec.kernel @tanh_add
// CHECK: exec.matmul %{{[0-9]+}}, %{{[0-9]+}} into
// CHECK: exec.launch @tanh
// CHECK: exec.matmul {{.+}} plus {{.+}} memref<1x4x8xf32, strided<[0, 0, 1]>>
// CHECK-NOT: exec.launch
!x = tensor<4x8xf32>
!w = tensor<8x8xf32>
func.func @main(%x: !x {kerf.input = "x"}, %w: !w {kerf.param = "w"}, %b: tensor<8xf32> {kerf.param = "b"}) -> !x {
  %bias = kerf.broadcast %b dims [1] : (tensor<8xf32>) -> !x
  %0 = kerf.einsum "nd,df->nf" %x, %w : (!x, !w) -> !x
  %1 = kerf.elementwise add %0, %bias : !x
  %2 = kerf.elementwise tanh %1 : !x
  %3 = kerf.einsum "nd,df->nf" %2, %w : (!x, !w) -> !x
  %4 = kerf.elementwise add %3, %bias : !x
  return %4 : !x
}

// -----

// 1,025 columns of 16 bits become 1,032, since the weight is cast in any case.
// CHECK-LABEL: exec.kernel @copy
// CHECK: exec.matmul {{.+}} memref<1x8x1032xbf16, {{.+}} memref<1x4x1032xbf16,
!x = tensor<4x8xbf16>
!w = tensor<1025x8xbf16>
!y = tensor<4x1025xbf16>
func.func @main(%x: !x {kerf.input = "x"}, %master: tensor<1025x8xf32> {kerf.param = "w"}) -> !y {
  %w = kerf.elementwise cast %master : (tensor<1025x8xf32>) -> !w
  %y = kerf.einsum "nd,vd->nv" %x, %w : (!x, !w) -> !y
  %z = kerf.elementwise tanh %y : !y
  return %z : !y
}
