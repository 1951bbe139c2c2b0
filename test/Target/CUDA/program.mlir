// RUN: kerf-translate --kerf-to-cuda %s | FileCheck %s

// Two launches are one kernel and two lines of data. No name can end the string that holds them.
// CHECK-COUNT-1: __global__
// CHECK-NOT:     __global__
// CHECK:         static const char description[] = R"json0({
// CHECK:         "f(x)json"
// CHECK:         )json0";
// CHECK:         const KerfProgram *kerfProgram() {
// CHECK:           {KERF_PROGRAM_ABI_VERSION, description, 1, kernels, 0, nullptr};
exec.kernel @negate(%x: memref<8xf32>, %y: memref<8xf32>) space [8] {
  %v = exec.load %x[1] : memref<8xf32>
  %n = arith.negf %v : f32
  exec.store %n, %y[1] : memref<8xf32>
}

exec.program arena 768 {
  %x = exec.buffer input "x" at 0 : memref<8xf32>
  %t = exec.buffer scratch at 256 : memref<8xf32>
  %y = exec.buffer output "f(x)json" at 512 : memref<8xf32>
  exec.launch @negate(%x) into (%t) : memref<8xf32>, memref<8xf32>
  exec.launch @negate(%t) into (%y) : memref<8xf32>, memref<8xf32>
}
