// RUN: kerf-opt %s --kerf-order-microbatches | FileCheck %s
// RUN: kerf-opt %s --kerf-lower | FileCheck %s --check-prefix=LOOP

// CHECK:      dist.accumulate
// CHECK-NEXT: kerf.elementwise tanh
// CHECK-NEXT: dist.accumulate
// CHECK-NEXT: kerf.elementwise exp

// LOOP:     exec.program
// LOOP:     exec.repeat 3
// LOOP:     exec.launch @tanh
// LOOP:     exec.end_repeat
// LOOP-NEXT: exec.launch @exp
!t = tensor<2xf32>
module attributes {dist.mesh = #dist.mesh<microbatch = 3>} {
  func.func @main(%x: tensor<6xf32>) -> (!t, !t) attributes {dist.local} {
    %share = dist.slice %x over [microbatch] dim 0 : tensor<6xf32> -> !t
    %0 = dist.accumulate %share : !t
    %1 = kerf.elementwise exp %0 : !t
    %2 = kerf.elementwise tanh %share : !t
    %3 = dist.accumulate %2 : !t
    return %1, %3 : !t, !t
  }
}
