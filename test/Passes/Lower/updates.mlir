// RUN: kerf-opt %s --split-input-file --kerf-lower | FileCheck %s

// No read of an argument moves behind the kernel that overwrites it.

// CHECK-LABEL: module @sibling
// CHECK: %[[S:.+]] = exec.buffer state "s"
// CHECK: exec.launch @sum{{.*}}(%[[S]])
// CHECK: exec.launch @{{.+}} into (%[[S]])
// CHECK: exec.launch @sum{{.*}}(%[[S]])
!t = tensor<8x8xf32>
!r = tensor<8xf32>
module @sibling {
  func.func @main(%x: !t {kerf.input = "x"}, %s: !t {kerf.state = "s"}) -> (!r, !t {kerf.update = 1}, !r) {
    %before = kerf.reduce sum %s dims [1] : (!t) -> !r
    %next = kerf.elementwise add %s, %x : !t
    %after = kerf.reduce sum %next dims [1] : (!t) -> !r
    return %before, %next, %after : !r, !t, !r
  }
}

// -----

// CHECK-LABEL: module @cast
// CHECK: %[[S:.+]] = exec.buffer state "s"
// CHECK: exec.launch @{{.+}} into (%[[S]])
// CHECK-NOT: %[[S]]{{[,)]}}
!t = tensor<8x8xf32>
!h = tensor<8x8xbf16>
module @cast {
  func.func @main(%x: !t {kerf.input = "x"}, %s: !t {kerf.state = "s"}) -> (!h, !t {kerf.update = 1}, !h) {
    %narrow = kerf.elementwise cast %s : (!t) -> !h
    %a = kerf.elementwise exp %narrow : !h
    %next = kerf.elementwise add %s, %x : !t
    %b = kerf.elementwise tanh %narrow : !h
    return %a, %next, %b : !h, !t, !h
  }
}

// -----

// CHECK-LABEL: module @chain
// CHECK: %[[S:.+]] = exec.buffer state "s"
// CHECK: exec.launch @exp{{.*}}(%[[S]])
// CHECK: exec.launch @{{.+}} into (%[[S]])
// CHECK: exec.launch @tanh
!t = tensor<8x8xf32>
module @chain {
  func.func @main(%x: !t {kerf.input = "x"}, %s: !t {kerf.state = "s"}) -> (!t {kerf.update = 1}, !t) {
    %a = kerf.elementwise exp %s : !t
    %next = kerf.elementwise add %s, %x : !t
    %b = kerf.elementwise tanh %a : !t
    return %next, %b : !t, !t
  }
}

// -----

// A sum that replaces an argument is no product's epilogue.
// CHECK-LABEL: module @addend
// CHECK: %[[S:.+]] = exec.buffer state "s"
// CHECK: exec.matmul %{{[0-9]+}}, %{{[0-9]+}} into
// CHECK: exec.launch @{{.+}} into (%[[S]])
!t = tensor<8x8xf32>
module @addend {
  func.func @main(%x: !t {kerf.input = "x"}, %s: !t {kerf.state = "s"}) -> (!t {kerf.update = 1}) {
    %square = kerf.einsum "ni,nj->ij" %x, %x : (!t, !t) -> !t
    %next = kerf.elementwise add %s, %square : !t
    return %next : !t
  }
}

// -----

// Nor does an update move forward, to be a product's bias.
// CHECK-LABEL: module @bias
// CHECK: %[[S:.+]] = exec.buffer state "s"
// CHECK: exec.launch @exp{{.*}}(%[[S]])
// CHECK: exec.launch @{{.+}} into (%[[S]])
!t = tensor<8x8xf32>
!r = tensor<8xf32>
module @bias {
  func.func @main(%x: !t {kerf.input = "x"}, %s: !r {kerf.state = "s"}) -> (!r, !r {kerf.update = 1}, !t) {
    %square = kerf.einsum "ij,jk->ik" %x, %x : (!t, !t) -> !t
    %old = kerf.elementwise exp %s : !r
    %next = kerf.elementwise add %s, %s : !r
    %rows = kerf.broadcast %next dims [1] : (!r) -> !t
    %y = kerf.elementwise add %square, %rows : !t
    return %old, %next, %y : !r, !r, !t
  }
}
