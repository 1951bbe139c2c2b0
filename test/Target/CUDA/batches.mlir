// REQUIRES: cuda
// DEFINE: %{nvcc} = nvcc -std=c++17 -arch=sm_90 --Werror all-warnings -I %S/../../../include -I %S/../../../lib/Runtime/CUDA
// RUN: kerf-translate --kerf-to-cuda %s > %t.cu
// RUN: FileCheck %s < %t.cu
// RUN: %{nvcc} -ptx %t.cu -o %t.ptx
// RUN: FileCheck %s --check-prefix=PTX --implicit-check-not=.local --implicit-check-not=call < %t.ptx

// Both batches have the same kernels, and so one batch kernel. Its blocks have the reduction's size.
// CHECK:     body128_k0_double(unsigned block,
// CHECK:     body128_k1_total(unsigned block,
// CHECK:     k1_total(const float *__restrict__ a0, float *__restrict__ a1) {
// CHECK-NEXT:  body128_k1_total(blockIdx.x, a0, a1);
// CHECK:     batch0Members[] = {{[{][{]}}0, 8}, {1, 8}};
// CHECK-NOT: batch1
// CHECK:     launchBatch<batch0, 128, 0>

// Pointers from the table still make 128-bit accesses to global memory, and inputs may be
// loaded ahead of stores.
// PTX-LABEL: .entry {{.*}}batch0
// PTX-DAG:   ld.global.nc.v4
// PTX-DAG:   st.global.v4
exec.kernel @double(%x: memref<4096xf32>, %y: memref<4096xf32>) space [4096] {
  %v = exec.load %x[1] : memref<4096xf32>
  %d = arith.addf %v, %v : f32
  exec.store %d, %y[1] : memref<4096xf32>
}

exec.kernel @total(%x: memref<4096xf32>, %y: memref<32xf32>) space [32, 128] row 1 {
  %v = exec.load %x[128, 1] : memref<4096xf32>
  %s = exec.reduce sum %v : f32
  exec.store %s, %y[1, 0] : memref<32xf32>
}

exec.program arena 65536 {
  %x = exec.buffer input "x" at 0 : memref<4096xf32>
  %a = exec.buffer scratch at 16384 : memref<4096xf32>
  %b = exec.buffer scratch at 32768 : memref<4096xf32>
  %s = exec.buffer scratch at 49152 : memref<32xf32>
  %t = exec.buffer scratch at 49408 : memref<32xf32>
  exec.launch @double(%x) into (%a) : memref<4096xf32>, memref<4096xf32>
  exec.launch @total(%x) into (%s) alongside : memref<4096xf32>, memref<32xf32>
  exec.launch @total(%a) into (%s) : memref<4096xf32>, memref<32xf32>
  exec.launch @double(%a) into (%b) alongside : memref<4096xf32>, memref<4096xf32>
  exec.launch @total(%x) into (%t) alongside : memref<4096xf32>, memref<32xf32>
}
