// RUN: kerf-translate --kerf-to-cuda %s | FileCheck %s

// 16-bit floats are only stored, so a bitcast of one must not pass for a conversion.
// CHECK-NOT: __half2float
// CHECK: bitCast<int16_t>(
exec.kernel @bits(%x: memref<8xf16>, %y: memref<8xi16>) space [8] {
  %v = exec.load %x[1] : memref<8xf16>
  %b = arith.bitcast %v : f16 to i16
  exec.store %b, %y[1] : memref<8xi16>
}

exec.program arena 0 {
}
