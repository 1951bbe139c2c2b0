// RUN: kerf-opt %s --kerf-differentiate | FileCheck %s
// RUN: kerf-opt %s --kerf-differentiate=recompute=full --cse | FileCheck %s --check-prefix=FULL
// RUN: kerf-opt %s --kerf-differentiate=freeze=up | FileCheck %s --check-prefix=FROZEN
// RUN: not kerf-opt %s --kerf-differentiate=recompute=ful 2>&1 | FileCheck %s --check-prefix=WRONG

// CHECK:      -> (tensor<f32>, tensor<4x8xf32> {{.*}}kerf.gradient = "up"}, tensor<8x4xf32> {{.*}}kerf.gradient = "down"})
// CHECK:      %[[A:.+]] = kerf.elementwise tanh
// CHECK:      kerf.einsum "bd,df->bf" %[[G:.+]], %arg2
// CHECK-NEXT: kerf.einsum "bd,bf->df" %[[G]], %[[A]]
// CHECK-NOT:  tanh
// CHECK:      kerf.einsum "bf,bd->fd" %{{.+}}, %arg0

// The remat keeps the second product from being merged with the first.
// FULL:      kerf.elementwise tanh
// FULL:      %[[X:.+]] = kerf.remat %arg0
// FULL-NEXT: %[[H:.+]] = kerf.einsum "bd,fd->bf" %[[X]], %arg1
// FULL-NEXT: kerf.elementwise tanh %[[H]]

// FROZEN-NOT: kerf.gradient = "up"
// FROZEN-NOT: "bd,df->bf"

// WRONG: error: option 'recompute' takes 'none' or 'selective' or 'full' or 'auto', not 'ful'
!x = tensor<2x8xf32>
!h = tensor<2x4xf32>
func.func @main(%x: !x {kerf.input = "x"}, %up: tensor<4x8xf32> {kerf.param = "up"},
                %down: tensor<8x4xf32> {kerf.param = "down"}) -> tensor<f32> {
  %h = kerf.einsum "bd,fd->bf" %x, %up : (!x, tensor<4x8xf32>) -> !h
  %a = kerf.elementwise tanh %h : !h
  %y = kerf.einsum "bf,df->bd" %a, %down : (!h, tensor<8x4xf32>) -> !x
  %loss = kerf.reduce sum %y dims [0, 1] : (!x) -> tensor<f32>
  return %loss : tensor<f32>
}
