// RUN: kerf-opt %s --split-input-file --kerf-propagate --kerf-reshard --kerf-verify-layouts --verify-diagnostics \
// RUN:   | FileCheck %s

// Two pending sums pass through add and share one all-reduce.
// CHECK-LABEL: func.func @main
// CHECK: %[[S:.+]] = kerf.elementwise add {{.*}} {dist.layout = #dist.layout<[_] sum [tp]>}
// CHECK-NEXT: %[[Y:.+]] = dist.all_reduce %[[S]] over [tp]
// CHECK-NEXT: return %[[Y]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>},
                  %v: tensor<4x8xf32>,
                  %w: tensor<4x8xf32>) -> tensor<4xf32> {
    %a = kerf.einsum "d,fd->f" %x, %v : (tensor<8xf32>, tensor<4x8xf32>) -> tensor<4xf32>
    %b = kerf.einsum "d,fd->f" %x, %w : (tensor<8xf32>, tensor<4x8xf32>) -> tensor<4xf32>
    %y = kerf.elementwise add %a, %b : tensor<4xf32>
    return %y : tensor<4xf32>
  }
}

// -----

// A pending sum does not pass through exp.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[P:.+]] = kerf.reduce sum
// CHECK-NEXT: %[[S:.+]] = dist.all_reduce %[[P]] over [tp]
// CHECK-NEXT: kerf.elementwise exp %[[S]] : tensor<4xf32>
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[_, tp]>}) -> tensor<4xf32> {
    %s = kerf.reduce sum %x dims [1] : (tensor<4x8xf32>) -> tensor<4xf32>
    %y = kerf.elementwise exp %s : tensor<4xf32>
    return %y : tensor<4xf32>
  }
}

// -----

// A bias is added once, after the sum is complete.
// CHECK-LABEL: func.func @main
// CHECK: %[[S:.+]] = dist.all_reduce
// CHECK-NEXT: kerf.elementwise add %[[S]], %arg1 : tensor<4xf32>
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[_, tp]>},
                  %bias: tensor<4xf32>) -> tensor<4xf32> {
    %s = kerf.reduce sum %x dims [1] : (tensor<4x8xf32>) -> tensor<4xf32>
    %y = kerf.elementwise add %s, %bias : tensor<4xf32>
    return %y : tensor<4xf32>
  }
}

// -----

// A product is linear in one factor at a time.
// CHECK-LABEL: func.func @main
// CHECK: %[[B:.+]] = dist.all_reduce
// CHECK-NEXT: %[[P:.+]] = kerf.elementwise mul %{{.+}}, %[[B]] {dist.layout = #dist.layout<[_] sum [tp]>}
// CHECK-NEXT: dist.all_reduce %[[P]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[_, tp]>},
                  %y: tensor<4x8xf32>) -> tensor<4xf32> {
    %a = kerf.reduce sum %x dims [1] : (tensor<4x8xf32>) -> tensor<4xf32>
    %xy = kerf.elementwise mul %x, %y : tensor<4x8xf32>
    %b = kerf.reduce sum %xy dims [1] : (tensor<4x8xf32>) -> tensor<4xf32>
    %z = kerf.elementwise mul %a, %b : tensor<4xf32>
    return %z : tensor<4xf32>
  }
}

// -----

// A pending maximum passes through nothing.
// CHECK-LABEL: func.func @main
// CHECK: %[[M:.+]] = dist.all_reduce %{{.+}} over [tp] by max
// CHECK-NEXT: kerf.elementwise neg %[[M]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[_, tp]>}) -> tensor<4xf32> {
    %m = kerf.reduce max %x dims [1] : (tensor<4x8xf32>) -> tensor<4xf32>
    %y = kerf.elementwise neg %m : tensor<4xf32>
    return %y : tensor<4xf32>
  }
}

// -----

// A sum that is wanted split is reduce-scattered.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[P:.+]] = kerf.reduce sum
// CHECK-NEXT: %[[Y:.+]] = dist.reduce_scatter %[[P]] over [tp] dim 0
// CHECK-NEXT: return %[[Y]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.fixed, dist.layout = #dist.layout<[_, tp]>})
      -> (tensor<4xf32> {dist.layout = #dist.layout<[tp]>}) {
    %y = kerf.reduce sum %x dims [1] : (tensor<4x8xf32>) -> tensor<4xf32>
    return %y : tensor<4xf32>
  }
}

// -----

// An axis that changes dimension is one all-to-all.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[Y:.+]] = dist.all_to_all %arg0 over [tp] join 0 split 1
// CHECK-NEXT: return %[[Y]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[tp, _]>})
      -> (tensor<4x8xf32> {dist.layout = #dist.layout<[_, tp]>}) {
    return %x : tensor<4x8xf32>
  }
}

// -----

// Two axes that change places are one permute.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[Y:.+]] = dist.permute %arg0
// CHECK-NEXT: return %[[Y]]
module attributes {dist.mesh = #dist.mesh<x = 2, y = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[x, y]>})
      -> (tensor<4x8xf32> {dist.layout = #dist.layout<[y, x]>}) {
    return %x : tensor<4x8xf32>
  }
}

// -----

// Two users share one gather.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[X:.+]] = dist.all_gather %arg0 over [tp] dim 0
// CHECK-NEXT: kerf.scan %[[X]]
// CHECK-NEXT: kerf.slice %[[X]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>})
      -> (tensor<8xf32>, tensor<3xf32>) {
    %a = kerf.scan %x dim 0 : tensor<8xf32>
    %b = kerf.slice %x dim 0 from 1 : (tensor<8xf32>) -> tensor<3xf32>
    return %a, %b : tensor<8xf32>, tensor<3xf32>
  }
}

// -----

// An iota is computed again in each layout, and never sent.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[A:.+]] = kerf.iota dim 0 {dist.layout = #dist.layout<[tp, _]>}
// CHECK-NEXT: %[[B:.+]] = kerf.iota dim 0 {dist.layout = #dist.layout<[_, tp]>}
// CHECK-NEXT: return %[[A]], %[[B]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main()
      -> (tensor<4x4xi64> {dist.layout = #dist.layout<[tp, _]>}, tensor<4x4xi64> {dist.layout = #dist.layout<[_, tp]>}) {
    %i = kerf.iota dim 0 : tensor<4x4xi64>
    return %i, %i : tensor<4x4xi64>, tensor<4x4xi64>
  }
}

// -----

// An op with no rule runs replicated.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[X:.+]] = dist.all_gather %arg0
// CHECK-NEXT: tensor.bitcast %[[X]] : tensor<8xf32>
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<8xf32> {
    // expected-remark @+1 {{'tensor.bitcast' has no sharding rule, so every rank computes all of it}}
    %y = tensor.bitcast %x : tensor<8xf32> to tensor<8xf32>
    return %y : tensor<8xf32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<8xf32> {
    // expected-error @+2 {{the function has collectives already}}
    // expected-note @+1 {{start from the model as it was before kerf-reshard}}
    %y = dist.all_gather %x over [tp] dim 0 : tensor<8xf32>
    return %y : tensor<8xf32>
  }
}
