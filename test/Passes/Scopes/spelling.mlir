// RUN: kerf-opt %s --kerf-gather-logits | FileCheck %s

// Only the phase makes an op part of the loss. A module may be called anything.
// CHECK:      tanh
// CHECK-NEXT: exp {{.*}}{kerf.scope = "(loss)"}
// CHECK-NEXT: kerf.fence {{.*}}kerf.scope = #kerf.phase<loss>
// CHECK-NEXT: log
!t = tensor<4xf32>
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: !t) -> !t {
    %0 = kerf.elementwise tanh %x {kerf.scope = "head"} : !t
    %1 = kerf.elementwise exp %0 {kerf.scope = "(loss)"} : !t
    %2 = kerf.elementwise log %1 {kerf.scope = #kerf.phase<loss>} : !t
    return %2 : !t
  }
}
