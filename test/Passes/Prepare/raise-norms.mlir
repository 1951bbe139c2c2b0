// RUN: kerf-opt %s --kerf-raise-norms | FileCheck %s --check-prefix=LAYER

// Without the centering, it is an RMS norm.
// RUN: sed 's/sub %%x, %%means/abs %%x/' %s | kerf-opt --kerf-raise-norms \
// RUN:   | FileCheck %s --check-prefix=RMS

// Taking the maximum away is no centering.
// RUN: sed 's/sum %%x/max %%x/' %s | kerf-opt --kerf-raise-norms | FileCheck %s --check-prefix=RMS

// Near-norms, each one edit away: the unbiased variance, a scale laid along the wrong dimension,
// a product that is no square, and a root that multiplies.
// DEFINE: %{stays} = kerf-opt --kerf-raise-norms | FileCheck %s --implicit-check-not=kerf.norm
// RUN: sed 's/splat 4.0/splat 3.0/' %s | %{stays}
// RUN: sed 's/%%scale dims \[0\]/%%scale dims [1]/' %s | %{stays}
// RUN: sed 's/mul %%c, %%c/mul %%c, %%x/' %s | %{stays}
// RUN: sed 's/rsqrt/sqrt/' %s | %{stays}

// LAYER: func.func @main
// LAYER-NEXT: %[[Y:.+]] = kerf.norm centered %arg0 dims [1] eps 2.5{{0*}}e-01
// LAYER-NEXT: return %[[Y]]

// RMS: %[[C:.+]] = kerf.elementwise {{abs|sub}} %arg0
// RMS-NEXT: %[[Y:.+]] = kerf.norm %[[C]] dims [1] eps 2.5{{0*}}e-01
// RMS-NEXT: return %[[Y]]

// CHECK: kerf.elementwise {{r?sqrt}}
// CHECK: %[[Y:.+]] = kerf.elementwise mul
// CHECK-NEXT: return %[[Y]]
func.func @main(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %n = kerf.splat 4.0 : tensor<4xf32>
  %eps = kerf.splat 0.25 : tensor<4xf32>
  %total = kerf.reduce sum %x dims [1] : (tensor<4x4xf32>) -> tensor<4xf32>
  %mean = kerf.elementwise div %total, %n : tensor<4xf32>
  %means = kerf.broadcast %mean dims [0] : (tensor<4xf32>) -> tensor<4x4xf32>
  %c = kerf.elementwise sub %x, %means : tensor<4x4xf32>
  %squares = kerf.elementwise mul %c, %c : tensor<4x4xf32>
  %energy = kerf.reduce sum %squares dims [1] : (tensor<4x4xf32>) -> tensor<4xf32>
  %variance = kerf.elementwise div %energy, %n : tensor<4xf32>
  %shifted = kerf.elementwise add %variance, %eps : tensor<4xf32>
  %scale = kerf.elementwise rsqrt %shifted : tensor<4xf32>
  %scales = kerf.broadcast %scale dims [0] : (tensor<4xf32>) -> tensor<4x4xf32>
  %y = kerf.elementwise mul %c, %scales : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
