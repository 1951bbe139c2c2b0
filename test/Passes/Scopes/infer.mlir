// RUN: kerf-opt %s --split-input-file --kerf-infer-scopes | FileCheck %s

// The weights' names give the paths. A residual sum ends its layer, and what follows it begins the next.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.transpose {{.*}}{kerf.scope = "layers.0.up"}
// CHECK-NEXT: kerf.einsum {{.*}}{kerf.scope = "layers.0.up"}
// CHECK-NEXT: tanh {{.*}}{kerf.scope = "layers.0"}
// CHECK-NEXT: kerf.einsum {{.*}}{kerf.scope = "layers.0.down"}
// CHECK-NEXT: add {{.*}}{kerf.scope = "layers.0"}
// CHECK-NEXT: neg {{.*}}{kerf.scope = "layers.1"}
// CHECK-NEXT: kerf.einsum {{.*}}{kerf.scope = "layers.1.up"}
// CHECK-NEXT: kerf.einsum {{.*}}{kerf.scope = "layers.1.down"}
!t = tensor<4x4xf32>
func.func @main(%x: !t, %a: !t {kerf.param = "layers.0.up.weight"}, %b: !t {kerf.param = "layers.0.down.weight"},
                %c: !t {kerf.param = "layers/1/up/kernel"}, %d: !t {kerf.param = "layers/1/down/kernel"}) -> !t {
  %t = kerf.transpose %a order [1, 0] : (!t) -> !t
  %0 = kerf.einsum "bi,oi->bo" %x, %t : (!t, !t) -> !t
  %1 = kerf.elementwise tanh %0 : !t
  %2 = kerf.einsum "bi,oi->bo" %1, %b : (!t, !t) -> !t
  %3 = kerf.elementwise add %x, %2 : !t
  %4 = kerf.elementwise neg %3 : !t
  %5 = kerf.einsum "bi,oi->bo" %4, %c : (!t, !t) -> !t
  %6 = kerf.einsum "bi,oi->bo" %5, %d : (!t, !t) -> !t
  %7 = kerf.elementwise add %3, %6 : !t
  return %7 : !t
}

// -----

// The first matmul looks like the end of a layer, but less passes between layers that begin after it.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: {kerf.scope = "a"}
// CHECK-NEXT: {kerf.scope = "blocks.0.b"}
// CHECK-NEXT: {kerf.scope = "blocks.0.c"}
// CHECK-NEXT: {kerf.scope = "blocks.1.d"}
// CHECK-NEXT: {kerf.scope = "blocks.1.e"}
!x = tensor<2x4xf32>
!h = tensor<2x8xf32>
!up = tensor<8x4xf32>
!down = tensor<4x8xf32>
func.func @main(%x: !h, %a: !down {kerf.param = "a"}, %b: !up {kerf.param = "b"}, %c: !down {kerf.param = "c"},
                %d: !up {kerf.param = "d"}, %e: !down {kerf.param = "e"}) -> !x {
  %0 = kerf.einsum "bi,oi->bo" %x, %a : (!h, !down) -> !x
  %1 = kerf.einsum "bi,oi->bo" %0, %b : (!x, !up) -> !h
  %2 = kerf.einsum "bi,oi->bo" %1, %c : (!h, !down) -> !x
  %3 = kerf.einsum "bi,oi->bo" %2, %d : (!x, !up) -> !h
  %4 = kerf.einsum "bi,oi->bo" %3, %e : (!h, !down) -> !x
  return %4 : !x
}

// -----

// Matmuls side by side are not layers.
// CHECK-LABEL: func.func @main
// CHECK-NOT: kerf.scope
!t = tensor<4x4xf32>
func.func @main(%x: !t, %a: !t {kerf.param = "a"}, %b: !t {kerf.param = "b"}, %c: !t {kerf.param = "c"},
                %d: !t {kerf.param = "d"}) -> (!t, !t, !t, !t) {
  %0 = kerf.einsum "bi,oi->bo" %x, %a : (!t, !t) -> !t
  %1 = kerf.einsum "bi,oi->bo" %x, %b : (!t, !t) -> !t
  %2 = kerf.einsum "bi,oi->bo" %x, %c : (!t, !t) -> !t
  %3 = kerf.einsum "bi,oi->bo" %x, %d : (!t, !t) -> !t
  return %0, %1, %2, %3 : !t, !t, !t, !t
}
