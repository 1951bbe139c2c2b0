// RUN: kerf-opt %s --split-input-file --kerf-propagate --kerf-reshard --kerf-localize \
// RUN:   | FileCheck %s

// An even split needs no mask.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<4xf32> {dist.layout = #dist.layout<[tp]>, dist.shape = array<i64: 8>}
// CHECK-SAME: attributes {dist.local}
// CHECK-NEXT: %[[E:.+]] = kerf.elementwise exp %arg0 : tensor<4xf32>
// CHECK-NEXT: kerf.reduce sum %[[E]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    %e = kerf.elementwise exp %x : tensor<8xf32>
    %y = kerf.reduce sum %e dims [0] : (tensor<8xf32>) -> tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

// exp turns padding into ones, which must not be summed.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[E:.+]] = kerf.elementwise exp %arg0 {{.*}} dist.shape = array<i64: 101>} : tensor<51xf32>
// CHECK-NEXT: %[[M:.+]] = dist.mask %[[E]] dim 0 of 101 over [tp] for sum
// CHECK-NEXT: kerf.reduce sum %[[M]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<101xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    %e = kerf.elementwise exp %x : tensor<101xf32>
    %y = kerf.reduce sum %e dims [0] : (tensor<101xf32>) -> tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

// An argument's padding is zeros, which suits a sum but not a maximum.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.reduce sum %arg0
// CHECK-NEXT: %[[M:.+]] = dist.mask %arg0 dim 0 of 101 over [tp] for max
// CHECK-NEXT: kerf.reduce max %[[M]]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<101xf32> {dist.layout = #dist.layout<[tp]>})
      -> (tensor<f32>, tensor<f32>) {
    %sum = kerf.reduce sum %x dims [0] : (tensor<101xf32>) -> tensor<f32>
    %max = kerf.reduce max %x dims [0] : (tensor<101xf32>) -> tensor<f32>
    return %sum, %max : tensor<f32>, tensor<f32>
  }
}

// -----

// Each rank looks up its own rows of an odd vocabulary.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[FIRST:.+]] = dist.offset of 101 over [tp]
// CHECK-NEXT: %[[ALL:.+]] = kerf.broadcast %[[FIRST]]
// CHECK-NEXT: %[[IDS:.+]] = kerf.elementwise sub %arg1, %[[ALL]]
// CHECK-NEXT: %[[E:.+]] = kerf.gather "vd,s->sd" %arg0[%[[IDS]]] {dist.layout = #dist.layout<[_, _] sum [tp]>} : (tensor<51x8xf32>, tensor<4xi64>) -> tensor<4x8xf32>
// CHECK-NEXT: dist.all_reduce %[[E]] over [tp]
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%table: tensor<101x8xf32> {dist.layout = #dist.layout<[tp, _]>},
                  %ids: tensor<4xi64>) -> tensor<4x8xf32> {
    %e = kerf.gather "vd,s->sd" %table[%ids] : (tensor<101x8xf32>, tensor<4xi64>) -> tensor<4x8xf32>
    return %e : tensor<4x8xf32>
  }
}

// -----

// An iota starts at the rank's offset.
// CHECK-LABEL: func.func @main
// CHECK-DAG: %[[I:.+]] = kerf.iota dim 0 : tensor<3xi64>
// CHECK-DAG: %[[FIRST:.+]] = dist.offset of 7 over [tp]
// CHECK-DAG: %[[ALL:.+]] = kerf.broadcast %[[FIRST]]
// CHECK: kerf.elementwise add %[[I]], %[[ALL]]
module attributes {dist.mesh = #dist.mesh<tp = 3>} {
  func.func @main() -> (tensor<7xi64> {dist.layout = #dist.layout<[tp]>}) {
    %i = kerf.iota dim 0 : tensor<7xi64>
    return %i : tensor<7xi64>
  }
}

// -----

// Causal queries that are split know their position.
// CHECK-LABEL: func.func @main
// CHECK: %[[FIRST:.+]] = dist.offset of 8 over [sp]
// CHECK-NEXT: causal first_position %[[FIRST]] : (tensor<4x2xf32>, tensor<8x2xf32>, tensor<8x2xf32>, tensor<i64>)
module attributes {dist.mesh = #dist.mesh<sp = 2>} {
  func.func @main(%q: tensor<8x2xf32> {dist.layout = #dist.layout<[sp, _]>},
                  %kv: tensor<8x2xf32>) -> tensor<8x2xf32> {
    %o = kerf.attention "sd,td,te->se" %q, %kv, %kv scale 0.5 causal
        : (tensor<8x2xf32>, tensor<8x2xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
    return %o : tensor<8x2xf32>
  }
}

// -----

// Padding is trimmed after a gather.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[G:.+]] = dist.all_gather %arg0 over [tp] dim 0 {{.*}} tensor<3xf32> -> tensor<9xf32>
// CHECK-NEXT: kerf.slice %[[G]] dim 0 from 0 : (tensor<9xf32>) -> tensor<7xf32>
module attributes {dist.mesh = #dist.mesh<tp = 3>} {
  func.func @main(%x: tensor<7xf32> {dist.layout = #dist.layout<[tp]>})
      -> (tensor<7xf32> {dist.layout = #dist.layout<[_]>}) {
    return %x : tensor<7xf32>
  }
}

// -----

// Padding is added before a reduce-scatter.
// CHECK-LABEL: func.func @main
// CHECK: %[[P:.+]] = kerf.concat {{.*}} -> tensor<9xf32>
// CHECK-NEXT: dist.reduce_scatter %[[P]] over [tp] dim 0 {{.*}} tensor<9xf32> -> tensor<3xf32>
module attributes {dist.mesh = #dist.mesh<tp = 3>} {
  func.func @main(%x: tensor<7x6xf32> {dist.fixed, dist.layout = #dist.layout<[_, tp]>})
      -> (tensor<7xf32> {dist.layout = #dist.layout<[tp]>}) {
    %y = kerf.reduce sum %x dims [1] : (tensor<7x6xf32>) -> tensor<7xf32>
    return %y : tensor<7xf32>
  }
}

// -----

// Axes nest: 97 rows are 49, and then 17.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<17xf32>
module attributes {dist.mesh = #dist.mesh<x = 2, y = 3>} {
  func.func @main(%x: tensor<97xf32> {dist.layout = #dist.layout<[x * y]>}) -> tensor<97xf32> {
    return %x : tensor<97xf32>
  }
}
