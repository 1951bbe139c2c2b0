// RUN: kerf-opt %s --split-input-file --kerf-parallelize | FileCheck %s

// The solver finds the column-then-row pair through the ops' rules. The bias is added once.
// CHECK-LABEL: func.func @main
// CHECK: linalg.matmul {{.*}}ins(%arg0, %arg1 : tensor<8x16xf32>, tensor<16x11xf32>)
// CHECK: %[[H:.+]] = math.tanh {{.*}} : tensor<8x11xf32>
// CHECK: %[[ZEROS:.+]] = kerf.splat 0.0{{.*}} : tensor<8x16xf32>
// CHECK: %[[MASKED:.+]] = dist.mask %[[H]] dim 1 of 32 over [tp] for sum
// CHECK: %[[PART:.+]] = linalg.matmul {{.*}}ins(%[[MASKED]], %arg2 : {{.*}}) outs(%[[ZEROS]] :
// CHECK: %[[SUM:.+]] = dist.all_reduce %[[PART]] over [tp]
// CHECK: kerf.elementwise add %[[SUM]], %arg0
module attributes {dist.mesh = #dist.mesh<tp = 3>} {
  func.func @main(%x: tensor<8x16xf32>, %up: tensor<16x32xf32> {kerf.param = "up"},
                  %down: tensor<32x16xf32> {kerf.param = "down"}) -> tensor<8x16xf32> {
    %zeros = arith.constant dense<0.0> : tensor<8x32xf32>
    %0 = linalg.matmul ins(%x, %up : tensor<8x16xf32>, tensor<16x32xf32>) outs(%zeros : tensor<8x32xf32>) -> tensor<8x32xf32>
    %1 = math.tanh %0 : tensor<8x32xf32>
    %2 = linalg.matmul ins(%1, %down : tensor<8x32xf32>, tensor<32x16xf32>) outs(%x : tensor<8x16xf32>) -> tensor<8x16xf32>
    return %2 : tensor<8x16xf32>
  }
}

// -----

// A body that kerf has no kernel for is split all the same, and its index is offset.
// CHECK-LABEL: func.func @main
// CHECK: dist.offset of 8 over [a]
// CHECK: linalg.generic {{.*}} ins(%arg0, %{{.+}} : tensor<4xi32>, tensor<4xi64>)
// CHECK-NOT: linalg.index
// CHECK: math.ctpop
module attributes {dist.mesh = #dist.mesh<a = 2>} {
  func.func @main(%x: tensor<8xi32> {dist.layout = #dist.layout<[a]>}) -> tensor<8xi32> {
    %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%x : tensor<8xi32>) outs(%x : tensor<8xi32>) {
    ^bb0(%a: i32, %unused: i32):
      %0 = linalg.index 0 : index
      %1 = arith.index_cast %0 : index to i32
      %2 = arith.addi %a, %1 : i32
      %3 = math.ctpop %2 : i32
      linalg.yield %3 : i32
    } -> tensor<8xi32>
    return %y : tensor<8xi32>
  }
}

// -----

// A product stays whole, and its rows stay split.
// CHECK-LABEL: func.func @main
// CHECK: %[[WHOLE:.+]] = dist.all_gather %arg0 over [b] dim 1
// CHECK: linalg.reduce { arith.mulf } ins(%[[WHOLE]] : tensor<2x8xf32>)
module attributes {dist.mesh = #dist.mesh<a = 2, b = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[a, b]>}) -> tensor<4xf32> {
    %ones = arith.constant dense<1.0> : tensor<4xf32>
    %y = linalg.reduce { arith.mulf } ins(%x : tensor<4x8xf32>) outs(%ones : tensor<4xf32>) dimensions = [1]
    return %y : tensor<4xf32>
  }
}

// -----

// tp splits a convolution's channels, and not its window.
// CHECK-LABEL: func.func @main
// CHECK-NOT: dist.all_gather
// CHECK: linalg.conv_1d_nwc_wcf {{.*}}ins(%arg0, %arg1 : tensor<2x9x3xf32>, tensor<2x3x4xf32>)
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<2x9x3xf32>, %w: tensor<2x3x8xf32> {kerf.param = "w"}) -> tensor<2x8x8xf32> {
    %zeros = arith.constant dense<0.0> : tensor<2x8x8xf32>
    %y = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<2x9x3xf32>, tensor<2x3x8xf32>) outs(%zeros : tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
    return %y : tensor<2x8x8xf32>
  }
}
