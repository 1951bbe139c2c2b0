// RUN: kerf-opt %s --split-input-file --kerf-legalize --kerf-bucket-collectives | FileCheck %s

// Two gathers are one, and the next bucket is under way before this one is used.
// CHECK-LABEL: func.func @main
// CHECK:       dist.all_gather {{.*}} tensor<1x1x10xf32> -> tensor<2x1x10xf32>
// CHECK:       dist.all_gather {{.*}} tensor<1x1x4xf32> -> tensor<2x1x4xf32>
// CHECK-NOT:   dist.all_gather
// CHECK:       kerf.elementwise exp
// CHECK-NOT:   dist.all_gather
module attributes {dist.mesh = #dist.mesh<fsdp = 2>} {
  func.func @main(%a: tensor<4xf32>, %b: tensor<6xf32>, %c: tensor<4xf32>)
      -> (tensor<8xf32>, tensor<12xf32>, tensor<8xf32>) attributes {dist.local} {
    %0 = dist.all_gather %a over [fsdp] dim 0 {dist.bucket = [0, ""]} : tensor<4xf32> -> tensor<8xf32>
    %1 = kerf.elementwise exp %0 : tensor<8xf32>
    %2 = dist.all_gather %b over [fsdp] dim 0 {dist.bucket = [0, ""]} : tensor<6xf32> -> tensor<12xf32>
    %3 = dist.all_gather %c over [fsdp] dim 0 {dist.bucket = [1, ""]} : tensor<4xf32> -> tensor<8xf32>
    return %1, %2, %3 : tensor<8xf32>, tensor<12xf32>, tensor<8xf32>
  }
}

// -----

// What reads a reduction waits for the next one, so the work between them overlaps it.
// CHECK-LABEL: func.func @main
// CHECK:       dist.all_reduce {{.*}} : tensor<1x1x8xf32>
// CHECK:       kerf.elementwise tanh
// CHECK:       kerf.elementwise exp
// CHECK:       dist.all_reduce {{.*}} : tensor<1x1x4xf32>
!t = tensor<4xf32>
module attributes {dist.mesh = #dist.mesh<dp = 2>} {
  func.func @main(%a: !t, %b: !t) -> (!t, !t, !t) attributes {dist.local} {
    %0 = dist.all_reduce %a over [dp] {dist.bucket = [0, ""]} : !t
    %1 = kerf.elementwise exp %0 : !t
    %2 = dist.all_reduce %b over [dp] {dist.bucket = [0, ""]} : !t
    %3 = kerf.elementwise tanh %b : !t
    %4 = dist.all_reduce %3 over [dp] {dist.bucket = [1, ""]} : !t
    return %1, %2, %4 : !t, !t, !t
  }
}
