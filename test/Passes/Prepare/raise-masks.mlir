// A triangular table of floats, compared with zero, is a causal mask. Every query sees a key, so a
// finite fill leaves nothing behind.
// RUN: kerf-opt %s --kerf-raise-attention | FileCheck %s --check-prefix=CAUSAL
// CAUSAL: func.func @main
// CAUSAL-NEXT: %[[O:.+]] = kerf.attention "sd,td,te->se" %arg0, %arg0, %arg0 scale {{[^ ]+}} causal :
// CAUSAL-NEXT: return %[[O]]

// RUN: sed 's/\[1.0, 1.0, 1.0\]/[0.0, 1.0, 1.0]/' %s | kerf-opt --kerf-raise-attention \
// RUN:   | FileCheck %s --check-prefix=WINDOW
// WINDOW: scale {{[^ ]+}} causal window 2 :

// Here the last query sees no key, and weighs them all equally.
// RUN: sed 's/\[1.0, 1.0, 1.0\]/[0.0, 0.0, 0.0]/' %s > %t.mlir
// RUN: kerf-opt %t.mlir --kerf-raise-attention | FileCheck %s --check-prefix=OTHER
// RUN: %evaluate %t.mlir dp=1 '{}' 'x=[[0.0, 1.0], [0.0, 1.0], [6.0, 4.0]]' | FileCheck %s --check-prefix=MEAN
// OTHER: kerf.attention {{.*}} mask %{{[^ ]+}} scale {{[^ ]+}} :
// MEAN: output_0 [3, 2]: 0 1 0 1 2 2;

// A mild fill hides nothing for certain.
// RUN: sed 's/-1.0e30/-1.0e4/' %s | kerf-opt --kerf-raise-attention \
// RUN:   | FileCheck %s --check-prefix=MILD --implicit-check-not=kerf.attention
// MILD: kerf.softmax
!x = tensor<3x2xf32>
!s = tensor<3x3xf32>
func.func @main(%x: !x {kerf.input = "x"}) -> !x {
  %table = arith.constant dense<[[1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [1.0, 1.0, 1.0]]> : !s
  %zero = kerf.splat 0.0 : !s
  %fill = kerf.splat -1.0e30 : !s
  %hidden = kerf.elementwise eq %table, %zero : (!s, !s) -> tensor<3x3xi1>
  %s = kerf.einsum "ik,jk->ij" %x, %x : (!x, !x) -> !s
  %masked = kerf.elementwise select %hidden, %fill, %s : (tensor<3x3xi1>, !s, !s) -> !s
  %p = kerf.softmax %masked dims [1] : !s
  %o = kerf.einsum "ij,jk->ik" %p, %x : (!s, !x) -> !x
  return %o : !x
}
