// RUN: kerf-opt %s --kerf-pin-casts=precision=bf16 --kerf-simplify | FileCheck %s
// RUN: kerf-opt %s --kerf-pin-casts | FileCheck %s --check-prefix=OWN --implicit-check-not=cast

// The weight's cast stays and the frozen table gets one. The input is wide without its own.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.elementwise cast %arg1 {kerf.pinned}
// CHECK-NEXT: kerf.elementwise cast %arg2 {kerf.pinned}
// CHECK-NOT: cast
// OWN: kerf.elementwise mul %arg0, %arg1
func.func @main(%x: tensor<4xf32>, %w: tensor<4xf32> {kerf.param = "w"},
                %t: tensor<4xf32> {kerf.param = "table"}) -> tensor<4xf32> {
  %wide = kerf.elementwise cast %w : tensor<4xf32>
  %same = kerf.elementwise cast %x : tensor<4xf32>
  %frozen = kerf.detach %t : tensor<4xf32>
  %h = kerf.elementwise mul %same, %wide : tensor<4xf32>
  %y = kerf.elementwise add %h, %frozen : tensor<4xf32>
  return %y : tensor<4xf32>
}
