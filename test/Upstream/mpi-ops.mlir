// RUN: kerf-opt %s --kerf-parallelize --kerf-to-upstream=mpi=mpich | FileCheck %s --implicit-check-not=shard.
// RUN: not kerf-opt %s --kerf-parallelize --kerf-to-upstream=mpi=other 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: error: unknown MPI library 'other'

// An all-to-all sends one piece of 6 elements to the other rank, and 16-bit floats go as their bits.
// CHECK: "MPI:Implementation" = "MPICH"
// CHECK: cf.assert {{.*}} "this program is for 2 ranks"
// CHECK: mpi.send({{.*}} memref<6xi16
// CHECK: mpi.recv({{.*}} memref<6xi16
module attributes {dist.mesh = #dist.mesh<a = 2>} {
  func.func @main(%x: tensor<4x6xbf16> {dist.layout = #dist.layout<[a, _]>, dist.fixed})
      -> (tensor<4x6xbf16> {dist.layout = #dist.layout<[_, a]>, dist.fixed}) {
    return %x : tensor<4x6xbf16>
  }
}
