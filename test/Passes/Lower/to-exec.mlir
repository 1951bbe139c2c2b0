// RUN: kerf-opt %s --split-input-file --kerf-to-exec --verify-diagnostics | FileCheck %s

// A bias, an activation and a row sum are one kernel, with no buffer between them.
// CHECK-LABEL: exec.kernel
// CHECK-SAME: space [4, 8] row 1
// CHECK-DAG: exec.load %{{.+}}[8, 1] : memref<32xf32>
// CHECK-DAG: exec.load %{{.+}}[0, 1] : memref<8xf32>
// CHECK: %[[E:.+]] = math.exp
// CHECK-NEXT: %[[S:.+]] = exec.reduce sum %[[E]]
// CHECK-NEXT: exec.store %[[S]], %{{.+}}[1, 0] : memref<4xf32>
// CHECK-NOT: exec.kernel
// CHECK: exec.program
// CHECK-NOT: scratch
// CHECK: exec.launch
// CHECK-NOT: exec.launch
func.func @main(%x: tensor<4x8xf32>, %bias: tensor<8xf32>) -> tensor<4xf32> {
  %b = kerf.broadcast %bias dims [1] : (tensor<8xf32>) -> tensor<4x8xf32>
  %s = kerf.elementwise add %x, %b : tensor<4x8xf32>
  %e = kerf.elementwise exp %s : tensor<4x8xf32>
  %y = kerf.reduce sum %e dims [1] : (tensor<4x8xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// Two groups of one structure share a kernel.
// CHECK-LABEL: module @shared
// CHECK: exec.kernel @[[KERNEL:[^(]+]](
// CHECK-NOT: exec.kernel
// CHECK-COUNT-2: exec.launch @[[KERNEL]](
module @shared {
  func.func @main(%x: tensor<1x4x4xf32>) -> tensor<1x4x4xf32> {
    %a = kerf.elementwise tanh %x : tensor<1x4x4xf32>
    %b = kerf.einsum "bmk,bkn->bmn" %a, %x
        : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
    %y = kerf.elementwise tanh %b : tensor<1x4x4xf32>
    return %y : tensor<1x4x4xf32>
  }
}

// -----

// A transposed weight is a view with other strides, not a copy.
// CHECK-LABEL: module @strided
// CHECK-NOT: exec.kernel
// CHECK: %[[W:.+]] = exec.buffer parameter "w"
// CHECK: %[[VIEW:.+]] = exec.view %[[W]] : memref<32xf32> as memref<1x4x8xf32, strided<[{{[0-9]+}}, 1, 4]>>
// CHECK: exec.matmul %{{.+}}, %[[VIEW]] into
module @strided {
  func.func @main(%x: tensor<1x2x4xf32>, %w: tensor<1x8x4xf32> {kerf.param = "w"}) -> tensor<1x2x8xf32> {
    %t = kerf.transpose %w order [0, 2, 1] : (tensor<1x8x4xf32>) -> tensor<1x4x8xf32>
    %y = kerf.einsum "bmk,bkn->bmn" %x, %t
        : (tensor<1x2x4xf32>, tensor<1x4x8xf32>) -> tensor<1x2x8xf32>
    return %y : tensor<1x2x8xf32>
  }
}

// -----

// Work that does not need a collective's result runs before the wait.
// CHECK-LABEL: module @overlap
// CHECK: %[[DONE:.+]] = exec.collective all_reduce
// CHECK: exec.matmul
// CHECK: exec.wait %[[DONE]]
// CHECK: exec.matmul
module @overlap attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<1x4x4xf32>) -> tensor<1x4x4xf32> attributes {dist.local} {
    %a = dist.all_reduce %x over [tp] : tensor<1x4x4xf32>
    %b = kerf.einsum "bmk,bkn->bmn" %x, %x
        : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
    %y = kerf.einsum "bmk,bkn->bmn" %a, %b
        : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
    return %y : tensor<1x4x4xf32>
  }
}

// -----

// bf16 is storage: the arithmetic is in f32.
// CHECK-LABEL: module @narrow
// CHECK: %[[X:.+]] = arith.extf %{{.+}} : bf16 to f32
// CHECK-NEXT: %[[E:.+]] = math.exp %[[X]] : f32
// CHECK-NEXT: arith.truncf %[[E]] : f32 to bf16
module @narrow {
  func.func @main(%x: tensor<8xbf16>) -> tensor<8xbf16> {
    %y = kerf.elementwise exp %x : tensor<8xbf16>
    return %y : tensor<8xbf16>
  }
}

// -----

func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+2 {{'kerf.softmax' is not in its legal form}}
  // expected-note @+1 {{run kerf-legalize first}}
  %y = kerf.softmax %x dims [0] : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+2 {{kerf cannot make a kernel of 'arith.negf'}}
  // expected-note @+1 {{write it with the ops of the kerf dialect}}
  %y = arith.negf %x : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// The members' pieces of dimension 1 are not contiguous, as a library's all-gather leaves them.
module attributes {dist.mesh = #dist.mesh<a = 2>} {
  func.func @main(%x: tensor<4x4xf32>) -> tensor<4x8xf32> attributes {dist.local} {
    // expected-error @+2 {{'dist.all_gather' is not in its legal form}}
    // expected-note @+1 {{run kerf-legalize first}}
    %y = dist.all_gather %x over [a] dim 1 : tensor<4x4xf32> -> tensor<4x8xf32>
    return %y : tensor<4x8xf32>
  }
}

// -----

func.func @main(%x: tensor<4x8xf32>) -> tensor<8x4xf32> {
  // expected-error @+2 {{'kerf.attention' is not in its legal form}}
  // expected-note @+1 {{run kerf-legalize first}}
  %y = kerf.attention "sd,td,te->es" %x, %x, %x scale 1.0
      : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}
