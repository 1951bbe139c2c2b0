// RUN: kerf-opt %s --kerf-propagate --kerf-reshard | FileCheck %s
// RUN: kerf-opt %s --kerf-propagate --kerf-reshard --kerf-localize | FileCheck %s --check-prefix=LOCAL

// CHECK:      %[[H:.+]] = dist.halo %{{.+}} over [x] dim 0 for 12 stride 1 from -1 to 1
// CHECK-NEXT: kerf.conv "hc,fci->yf" %[[H]]

// Each rank sends one row to each neighbour, and then needs no padding.
// LOCAL:     dist.permute %{{.+}} over [x] to [x] {{.*}}dist.sources = array<i64: 2, 0, 1>{{.*}} : tensor<1x8xf32>
// LOCAL:     dist.permute %{{.+}} over [x] to [x] {{.*}}dist.sources = array<i64: 1, 2, 0>{{.*}} : tensor<1x8xf32>
// LOCAL-NOT: dist.permute
// LOCAL:     kerf.conv {{.*}} pad [0] : (tensor<6x8xf32>, tensor<2x8x3xf32>) -> tensor<4x2xf32>
module attributes {dist.mesh = #dist.mesh<x = 3>} {
  func.func @main(%x: tensor<12x8xf32> {dist.layout = #dist.layout<[x, _]>},
                  %k: tensor<2x8x3xf32>) -> tensor<12x2xf32> {
    %y = kerf.conv "hc,fci->yf" %x, %k windows "hyi" stride [1] dilation [1] pad [1]
        : (tensor<12x8xf32>, tensor<2x8x3xf32>) -> tensor<12x2xf32>
    return %y : tensor<12x2xf32>
  }
}
