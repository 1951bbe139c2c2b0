// RUN: kerf-opt %s --kerf-set-precision=precision=f32 | FileCheck %s --implicit-check-not=bf16
// RUN: not kerf-opt %s --kerf-set-precision=precision=fp8 2>&1 | FileCheck %s --check-prefix=BAD

// BAD: error: option 'precision' takes 'f32' or 'bf16' or 'model', not 'fp8'

// Every float widens, and integers stay.
// CHECK-LABEL: func.func @main
// CHECK: kerf.gather {{.*}} : (tensor<8xf32>, tensor<4xi64>) -> tensor<4xf32>
// CHECK-NEXT: kerf.elementwise add {{.*}} : tensor<4xf32>
func.func @main(%ids: tensor<4xi64>,
                %x: tensor<4xbf16>,
                %w: tensor<8xbf16> {kerf.param = "w"}) -> tensor<4xbf16> {
  %e = kerf.gather "v,s->s" %w[%ids] : (tensor<8xbf16>, tensor<4xi64>) -> tensor<4xbf16>
  %y = kerf.elementwise add %e, %x : tensor<4xbf16>
  return %y : tensor<4xbf16>
}
