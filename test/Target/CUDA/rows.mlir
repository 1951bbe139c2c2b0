// RUN: kerf-translate --kerf-to-cuda %s | FileCheck %s

// A short row takes part of a warp, and is read once.
// CHECK-LABEL: k0_short(
// CHECK:         using Team = AdjacentTeam<8, 16>;
// CHECK:         float kept0[1][4];
// CHECK:         loadRun<4>(a0
// CHECK:         v1 = Team::reduce<Sum>(v1);
// CHECK-NOT:     load
// CHECK:         kept0[trip][e] / v1;
exec.kernel @short(%x: memref<4096xf32>, %y: memref<4096xf32>) space [128, 32] row 1 {
  %v = exec.load %x[32, 1] : memref<4096xf32>
  %s = exec.reduce sum %v : f32
  %q = arith.divf %v, %s : f32
  exec.store %q, %y[32, 1] : memref<4096xf32>
}

// A row that is too long for a block's registers is read again.
// CHECK-LABEL: k1_long(
// CHECK:         using Team = AdjacentTeam<512, 1>;
// CHECK-NOT:     kept
// CHECK:         loadRun<4>(a0
// CHECK:         Team::reduce<Max>
// CHECK:         loadRun<4>(a0
exec.kernel @long(%x: memref<256512xf32>, %y: memref<256512xf32>) space [2, 128256] row 1 {
  %v = exec.load %x[128256, 1] : memref<256512xf32>
  %m = exec.reduce max %v : f32
  %d = arith.subf %v, %m : f32
  exec.store %d, %y[128256, 1] : memref<256512xf32>
}

// Few column sums: a block takes only as many columns as fill a sector, with many loads in flight.
// CHECK:       __launch_bounds__(512, 1)
// CHECK-LABEL: k2_strided(
// CHECK:         using Team = InterleavedTeam<64, 8>;
// CHECK:         if (rowExists && Team::lane() == 0)
// CHECK-NEXT:      store(a1 + i0, v1);
exec.kernel @strided(%x: memref<51200xf32>, %y: memref<100xf32>) space [100, 512] row 1 {
  %v = exec.load %x[1, 100] : memref<51200xf32>
  %s = exec.reduce sum %v : f32
  exec.store %s, %y[1, 0] : memref<100xf32>
}

// CHECK-LABEL: k3_scan(
// CHECK:         loadRun<2>(a0
// CHECK:         Team::scan(sums, carry);
exec.kernel @scan(%x: memref<800xi64>, %y: memref<800xi64>) space [8, 100] row 1 {
  %v = exec.load %x[100, 1] : memref<800xi64>
  %s = exec.scan %v : i64
  exec.store %s, %y[100, 1] : memref<800xi64>
}

// A long row of any length is read in wide runs, if it starts at a multiple of their width.
// CHECK-LABEL: k4_ragged(
// CHECK:         run < 12564;
// CHECK-NOT:     if
// CHECK:         loadRun<4>(a0
// CHECK:         if (Team::lane() == 276)
// CHECK-NEXT:      run = 12564;
exec.kernel @ragged(%x: memref<100528xf32>, %y: memref<2xf32>) space [2, 50257] row 1 {
  %v = exec.load %x[50264, 1] : memref<100528xf32>
  %m = exec.reduce max %v : f32
  exec.store %m, %y[1, 0] : memref<2xf32>
}

// With many loads, fewer trips are in flight, so that none spills.
// CHECK-LABEL: k5_many(
// CHECK:         #pragma unroll 2
exec.kernel @many(%x: memref<81920xf32>, %y: memref<1xf32>) space [16384] row 1 {
  %v0 = exec.load %x[1] offset 0 : memref<81920xf32>
  %v1 = exec.load %x[1] offset 16384 : memref<81920xf32>
  %v2 = exec.load %x[1] offset 32768 : memref<81920xf32>
  %v3 = exec.load %x[1] offset 49152 : memref<81920xf32>
  %v4 = exec.load %x[1] offset 65536 : memref<81920xf32>
  %s1 = arith.addf %v0, %v1 : f32
  %s2 = arith.addf %s1, %v2 : f32
  %s3 = arith.addf %s2, %v3 : f32
  %s4 = arith.addf %s3, %v4 : f32
  %sum = exec.reduce sum %s4 : f32
  exec.store %sum, %y[0] : memref<1xf32>
}

// CHECK:      {"k0_short", 2, launch<k0_short, 8, 128, 0>},
// CHECK-NEXT: {"k1_long", 2, launch<k1_long, 2, 512, 128>},
exec.program arena 0 {
}
