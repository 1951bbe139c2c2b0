// RUN: kerf-opt %s --kerf-raise-softmax | FileCheck %s --check-prefix=RAISED

// A shift that is no maximum stays in front of the softmax.
// RUN: sed 's/reduce max/reduce sum/' %s | kerf-opt --kerf-raise-softmax | FileCheck %s --check-prefix=SHIFTED

// Near misses: sums laid along the wrong dimension, a sum of something else, and no exponential.
// DEFINE: %{stays} = kerf-opt --kerf-raise-softmax | FileCheck %s --implicit-check-not=kerf.softmax
// RUN: sed 's/%%total dims \[0\]/%%total dims [1]/' %s | %{stays}
// RUN: sed 's/sum %%e/sum %%shifted/' %s | %{stays}
// RUN: sed 's/exp %%shifted/abs %%shifted/' %s | %{stays}

// RAISED: func.func @main
// RAISED-NEXT: %[[Y:.+]] = kerf.softmax %arg0 dims [1]
// RAISED-NEXT: return %[[Y]]

// SHIFTED: %[[X:.+]] = kerf.elementwise sub %arg0
// SHIFTED-NEXT: kerf.softmax %[[X]] dims [1]

// CHECK: kerf.elementwise div
!x = tensor<4x4xf32>
!row = tensor<4xf32>
func.func @main(%x: !x) -> !x {
  %floor = kerf.splat neg_inf : !row
  %largest = kerf.reduce max %x dims [1] : (!x) -> !row
  %guarded = kerf.elementwise max %floor, %largest : !row
  %frozen = kerf.detach %guarded : !row
  %shift = kerf.broadcast %frozen dims [0] : (!row) -> !x
  %shifted = kerf.elementwise sub %x, %shift : !x
  %e = kerf.elementwise exp %shifted : !x
  %total = kerf.reduce sum %e dims [1] : (!x) -> !row
  %totals = kerf.broadcast %total dims [0] : (!row) -> !x
  %y = kerf.elementwise div %e, %totals : !x
  return %y : !x
}
