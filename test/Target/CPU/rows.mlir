// RUN: kerf-translate --kerf-to-llvm %s | FileCheck %s

// Lanes run along adjacent elements, and f32 is summed in f64.
// CHECK-LABEL: @kerf.rows
// CHECK:         load <8 x float>
// CHECK:         fadd <8 x double>
// CHECK:         llvm.vector.reduce.fadd
exec.kernel @rows(%x: memref<4096xf32>, %y: memref<64xf32>) space [64, 64] row 1 {
  %v = exec.load %x[64, 1] : memref<4096xf32>
  %s = exec.reduce sum %v : f32
  exec.store %s, %y[1, 0] : memref<64xf32>
}

// Down columns, each lane has a sum of its own.
// CHECK-LABEL: @kerf.columns
// CHECK:         load <8 x float>
// CHECK-NOT:     call {{.*}}llvm.vector.reduce
// CHECK:         store <8 x float>
exec.kernel @columns(%x: memref<4096xf32>, %y: memref<64xf32>) space [64, 64] row 1 {
  %v = exec.load %x[1, 64] : memref<4096xf32>
  %s = exec.reduce sum %v : f32
  exec.store %s, %y[1, 0] : memref<64xf32>
}

// A large kernel prefetches the next row, in the last sweep that reads this one.
// CHECK-LABEL: @kerf.streams
// CHECK-NOT:     llvm.prefetch
// CHECK:         llvm.vector.reduce.fmaximum
// CHECK-COUNT-2: call void @llvm.prefetch
exec.kernel @streams(%x: memref<65536xf32>, %y: memref<65536xf32>) space [128, 512] row 1 {
  %v = exec.load %x[512, 1] : memref<65536xf32>
  %m = exec.reduce max %v : f32
  %d = arith.subf %v, %m : f32
  exec.store %d, %y[512, 1] : memref<65536xf32>
}

// Down the columns of a large matrix, it takes several cache lines of each row.
// CHECK-LABEL: @kerf.wide
// CHECK:         load <128 x float>
exec.kernel @wide(%x: memref<65536xf32>, %y: memref<512xf32>) space [512, 128] row 1 {
  %v = exec.load %x[1, 512] : memref<65536xf32>
  %s = exec.reduce sum %v : f32
  exec.store %s, %y[1, 0] : memref<512xf32>
}

exec.program arena 0 {
}
