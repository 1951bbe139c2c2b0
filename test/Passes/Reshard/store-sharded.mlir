// RUN: kerf-opt %s --kerf-store-sharded | FileCheck %s

// fsdp takes the dimension that needs no padding. The layers are plain attributes of their parent,
// and are blocks because they are alike.
// CHECK:      func.func @main
// CHECK-SAME: tensor<5x8xf32> {dist.layout = #dist.layout<[_, fsdp]>, dist.seed = #dist.seed<axis "fsdp">
// CHECK-SAME: tensor<8x5xf32> {dist.layout = #dist.layout<[fsdp, _]>
// CHECK:      dist.bucket %arg1 block [[FIRST:[0-9]+]] for forward_weights {{.*}}dist.layout = #dist.layout<[_, _]>
// CHECK:      dist.bucket %arg2 block [[FIRST]]
// CHECK-NOT:  block [[FIRST]]
// CHECK:      dist.bucket %arg3 block [[SECOND:[0-9]+]]
// CHECK:      dist.bucket %arg4 block [[SECOND]]
!x = tensor<2x8xf32>
!h = tensor<2x5xf32>
!up = tensor<5x8xf32>
!down = tensor<8x5xf32>
module attributes {dist.mesh = #dist.mesh<fsdp = 2>} {
  func.func @main(%x: !x {kerf.input = "x"}, %a: !up {kerf.param = "a"}, %b: !down {kerf.param = "b"},
                  %c: !up {kerf.param = "c"}, %d: !down {kerf.param = "d"}) -> !x {
    %0 = kerf.einsum "bd,fd->bf" %x, %a : (!x, !up) -> !h loc("net.early.up")
    %1 = kerf.einsum "bf,df->bd" %0, %b : (!h, !down) -> !x loc("net.early.down")
    %2 = kerf.einsum "bd,fd->bf" %1, %c : (!x, !up) -> !h loc("net.late.up")
    %3 = kerf.einsum "bf,df->bd" %2, %d : (!h, !down) -> !x loc("net.late.down")
    return %3 : !x
  }
}
