// RUN: kerf-opt %s --split-input-file --kerf-align-replicas --kerf-verify-layouts | FileCheck %s

// Each coordinate of tp has its own group over dp. What read the sum now reads the aligned value.
// CHECK-LABEL: <dp = 3, tp = 2>
// CHECK:      %[[SUM:.*]] = dist.all_reduce %{{.*}} over [dp]
// CHECK-NEXT: %[[SAME:.*]] = dist.all_reduce %[[SUM]] over [tp] by max {{.*}}dist.bucket
// CHECK-NEXT: kerf.elementwise neg %[[SAME]]
// CHECK-NEXT: return %[[SAME]]
module attributes {dist.mesh = #dist.mesh<dp = 3, tp = 2>} {
  func.func @main(%x: tensor<6x8xf32> {dist.layout = #dist.layout<[dp, _]>})
      -> (tensor<8xf32> {kerf.gradient = "w"}, tensor<8xf32>) {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[_] sum [dp]>}
        : (tensor<6x8xf32>) -> tensor<8xf32>
    %g = dist.all_reduce %p over [dp] : tensor<8xf32>
    %n = kerf.elementwise neg %g : tensor<8xf32>
    return %g, %n : tensor<8xf32>, tensor<8xf32>
  }
}

// -----

// Two terms have one sum.
// CHECK-LABEL: <dp = 2, tp = 2>
// CHECK-NOT: by max
module attributes {dist.mesh = #dist.mesh<dp = 2, tp = 2>} {
  func.func @main(%x: tensor<6xf32> {dist.layout = #dist.layout<[dp]>}) -> tensor<f32> {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[] sum [dp]>}
        : (tensor<6xf32>) -> tensor<f32>
    %s = dist.all_reduce %p over [dp] : tensor<f32>
    return %s : tensor<f32>
  }
}

// -----

// A gradient that tp splits has no replica outside its group.
// CHECK-LABEL: <dp = 3, tp = 4>
// CHECK-NOT: by max
module attributes {dist.mesh = #dist.mesh<dp = 3, tp = 4>} {
  func.func @main(%x: tensor<6x8xf32> {dist.layout = #dist.layout<[dp, tp]>})
      -> (tensor<8xf32> {kerf.gradient = "w", dist.layout = #dist.layout<[tp]>}) {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[tp] sum [dp]>}
        : (tensor<6x8xf32>) -> tensor<8xf32>
    %g = dist.all_reduce %p over [dp] {dist.layout = #dist.layout<[tp]>} : tensor<8xf32>
    return %g : tensor<8xf32>
  }
}

// -----

// Key heads that are fewer than the ranks have replicas on a part of the axis.
// CHECK-LABEL: <dp = 3, tp = 8>
// CHECK: dist.all_reduce %{{.*}} over [tp(4 by 1)] by max
module attributes {dist.mesh = #dist.mesh<dp = 3, tp = 8>} {
  func.func @main(%x: tensor<6x2xf32> {dist.layout = #dist.layout<[dp, tp(2 by 4)]>})
      -> (tensor<2xf32> {kerf.gradient = "w", dist.layout = #dist.layout<[tp(2 by 4)]>}) {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[tp(2 by 4)] sum [dp]>}
        : (tensor<6x2xf32>) -> tensor<2xf32>
    %g = dist.all_reduce %p over [dp] {dist.layout = #dist.layout<[tp(2 by 4)]>} : tensor<2xf32>
    return %g : tensor<2xf32>
  }
}

// -----

// An activation's difference is followed to the result, and mended there, an axis at a time.
// CHECK-LABEL: <x = 3, y = 2, z = 2>
// CHECK:      dist.all_reduce %{{.*}} over [x]
// CHECK-NEXT: kerf.elementwise exp
// CHECK-NEXT: kerf.reduce sum
// CHECK-NEXT: over [y] by max
// CHECK-NEXT: over [z] by max
// CHECK-NEXT: return
module attributes {dist.mesh = #dist.mesh<x = 3, y = 2, z = 2>} {
  func.func @main(%x: tensor<6x8xf32> {dist.layout = #dist.layout<[x, _]>}) -> tensor<f32> {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[_] sum [x]>}
        : (tensor<6x8xf32>) -> tensor<8xf32>
    %h = dist.all_reduce %p over [x] : tensor<8xf32>
    %e = kerf.elementwise exp %h : tensor<8xf32>
    %s = kerf.reduce sum %e dims [0] : (tensor<8xf32>) -> tensor<f32>
    return %s : tensor<f32>
  }
}
