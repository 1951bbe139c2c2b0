// The sine of a large multiple magnifies the different rounding of a split sum.
// RUN: %exits 1 kerf check %s --mesh dp=4 | FileCheck %s
// CHECK:      error: 'y' on 4 CPU ranks is {{.*}} of its norm from one CPU rank's, past the limit of 1e-04
// CHECK-NEXT: note: the first op that differs is kerf.elementwise sin in 'block.wave', by {{.*}}, from operands that differ by {{.*}}e-0{{[78]}}.

// RUN: kerf check %s 2>&1 | FileCheck %s --check-prefix=ALONE
// ALONE: warning: both sides run on one CPU rank
// ALONE: The outputs match
func.func @main(%x: tensor<999x64xf32> {kerf.input = "x"}) -> (tensor<64xf32> {kerf.output = "y"}) {
  %t = kerf.elementwise tanh %x : tensor<999x64xf32> loc("block.act")
  %sum = kerf.reduce sum %t dims [0] : (tensor<999x64xf32>) -> tensor<64xf32> loc("block.pool")
  %large = kerf.splat 1.0e4 : tensor<64xf32>
  %angle = kerf.elementwise mul %sum, %large : tensor<64xf32> loc("block.scale")
  %wave = kerf.elementwise sin %angle : tensor<64xf32> loc("block.wave")
  %y = kerf.elementwise neg %wave : tensor<64xf32> loc("block.last")
  return %y : tensor<64xf32>
}
