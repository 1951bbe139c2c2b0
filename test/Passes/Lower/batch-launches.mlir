// RUN: kerf-opt %s --split-input-file --kerf-batch-launches --kerf-plan-arena | FileCheck %s

// Two chains become two batches. %d does not take the bytes that %a leaves in its batch.
// CHECK-LABEL: exec.program
// CHECK:      %[[A:.*]] = exec.buffer scratch at [[#OFFSET:]]
// CHECK-NOT:  exec.buffer scratch at [[#OFFSET]]
// CHECK:      exec.launch @copy(%{{.*}}) into (%[[A]]) :
// CHECK-NEXT: exec.launch @copy(%{{.*}}) into (%[[C:.*]]) alongside
// CHECK-NEXT: exec.launch @copy(%[[A]]) into (%{{.*}}) :
// CHECK-NEXT: exec.launch @copy(%[[C]]) into (%{{.*}}) alongside
exec.kernel @copy(%x: memref<8xf32>, %y: memref<8xf32>) space [8] {
  %v = exec.load %x[1] : memref<8xf32>
  exec.store %v, %y[1] : memref<8xf32>
}
exec.program {
  %w = exec.buffer parameter "large" : memref<1000000xf32>
  %x = exec.buffer input "x" : memref<8xf32>
  %a = exec.buffer scratch : memref<8xf32>
  %b = exec.buffer scratch : memref<8xf32>
  %d = exec.buffer scratch : memref<8xf32>
  exec.launch @copy(%x) into (%a) : memref<8xf32>, memref<8xf32>
  exec.launch @copy(%a) into (%b) : memref<8xf32>, memref<8xf32>
  %c = exec.buffer scratch : memref<8xf32>
  exec.launch @copy(%x) into (%c) : memref<8xf32>, memref<8xf32>
  exec.launch @copy(%c) into (%d) : memref<8xf32>, memref<8xf32>
}

// -----

// Here the buffers are most of the memory, and a batch would raise the peak.
// CHECK-LABEL: exec.program arena 768
// CHECK-NOT:   alongside
exec.kernel @copy(%x: memref<8xf32>, %y: memref<8xf32>) space [8] {
  %v = exec.load %x[1] : memref<8xf32>
  exec.store %v, %y[1] : memref<8xf32>
}
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %a = exec.buffer scratch : memref<8xf32>
  %b = exec.buffer scratch : memref<8xf32>
  %c = exec.buffer scratch : memref<8xf32>
  exec.launch @copy(%x) into (%a) : memref<8xf32>, memref<8xf32>
  exec.launch @copy(%a) into (%b) : memref<8xf32>, memref<8xf32>
  exec.launch @copy(%x) into (%c) : memref<8xf32>, memref<8xf32>
}

// -----

// A launch passes a product that does not use its buffers, but no bound of the loop.
// CHECK-LABEL: exec.program
// CHECK:      exec.launch @fill() into (%{{.*}}) :
// CHECK-NEXT: exec.launch @fill() into (%{{.*}}) alongside
// CHECK:      exec.matmul
// CHECK-NEXT: exec.launch @fill() into (%{{[0-9]*}}) :
// CHECK-NEXT: exec.repeat
// CHECK-NEXT: exec.launch @fill() into (%{{[0-9]*}}) :
// CHECK-NEXT: exec.launch @fill() into (%{{.*}}) alongside
// CHECK-NEXT: exec.end_repeat
// CHECK-NEXT: exec.launch @fill() into (%{{[0-9]*}}) :
!matrix = memref<1x2x2xf32, strided<[4, 2, 1]>>
exec.kernel @fill(%y: memref<4xf32>) space [4] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[1] : memref<4xf32>
}
exec.program {
  %w = exec.buffer parameter "large" : memref<1000000xf32>
  %a = exec.buffer scratch : memref<4xf32>
  %b = exec.buffer scratch : memref<4xf32>
  %c = exec.buffer scratch : memref<4xf32>
  exec.launch @fill() into (%a) : memref<4xf32>
  %in = exec.view %a : memref<4xf32> as !matrix
  %out = exec.view %b : memref<4xf32> as !matrix
  exec.matmul %in, %in into %out : !matrix, !matrix, !matrix
  exec.launch @fill() into (%c) : memref<4xf32>
  exec.launch @fill() into (%a) : memref<4xf32>
  exec.repeat 2
  exec.launch @fill() into (%b) : memref<4xf32>
  exec.launch @fill() into (%c) : memref<4xf32>
  exec.end_repeat
  exec.launch @fill() into (%a) : memref<4xf32>
}

// -----

// Writers of one buffer share a batch if their slices are apart.
// CHECK-LABEL: exec.program
// CHECK:      exec.launch @left() into (%{{[0-9]*}}) :
// CHECK-NEXT: exec.launch @right() into (%{{.*}}) alongside
// CHECK-NEXT: exec.launch @top() into (%{{[0-9]*}}) :
// CHECK-NEXT: exec.launch @bottom() into (%{{.*}}) alongside
exec.kernel @left(%y: memref<24xf32>) space [4, 2] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[6, 1] : memref<24xf32>
}
exec.kernel @right(%y: memref<24xf32>) space [4, 4] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[6, 1] offset 2 : memref<24xf32>
}
exec.kernel @top(%y: memref<24xf32>) space [12] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[1] : memref<24xf32>
}
exec.kernel @bottom(%y: memref<24xf32>) space [12] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[1] offset 12 : memref<24xf32>
}
exec.program {
  %a = exec.buffer scratch : memref<24xf32>
  exec.launch @left() into (%a) : memref<24xf32>
  exec.launch @right() into (%a) : memref<24xf32>
  exec.launch @top() into (%a) : memref<24xf32>
  exec.launch @bottom() into (%a) : memref<24xf32>
}

// -----

// A kernel that holds its rows in registers would slow down a large one that streams.
// CHECK-LABEL: exec.program
// CHECK:      exec.launch @normalize(%{{.*}}) into (%{{[0-9]*}}) :
// CHECK-NEXT: exec.launch @normalize(%{{.*}}) into (%{{.*}}) alongside
// CHECK-NEXT: exec.launch @copy(%{{.*}}) into (%{{[0-9]*}}) :
!large = memref<4194304xf32>
exec.kernel @normalize(%x: !large, %y: !large) space [4096, 1024] row 1 {
  %v = exec.load %x[1024, 1] : !large
  %s = exec.reduce sum %v : f32
  %q = arith.divf %v, %s : f32
  exec.store %q, %y[1024, 1] : !large
}
exec.kernel @copy(%x: !large, %y: !large) space [4194304] {
  %v = exec.load %x[1] : !large
  exec.store %v, %y[1] : !large
}
exec.program {
  %x = exec.buffer input "x" : !large
  %a = exec.buffer output "a" : !large
  %b = exec.buffer output "b" : !large
  %c = exec.buffer output "c" : !large
  exec.launch @normalize(%x) into (%a) : !large, !large
  exec.launch @copy(%x) into (%b) : !large, !large
  exec.launch @normalize(%x) into (%c) : !large, !large
}

// -----

// A kernel with 17 buffers is launched alone.
// CHECK-LABEL: exec.kernel @wide
// CHECK-NOT: alongside
!t = memref<8xf32>
exec.kernel @wide(%x0: !t, %x1: !t, %x2: !t, %x3: !t, %x4: !t, %x5: !t, %x6: !t, %x7: !t, %x8: !t,
    %x9: !t, %x10: !t, %x11: !t, %x12: !t, %x13: !t, %x14: !t, %x15: !t, %y: !t) space [8] {
  %v = exec.load %x0[1] : !t
  exec.store %v, %y[1] : !t
}
exec.kernel @copy(%x: !t, %y: !t) space [8] {
  %v = exec.load %x[1] : !t
  exec.store %v, %y[1] : !t
}
exec.program {
  %x = exec.buffer input "x" : !t
  %a = exec.buffer output "a" : !t
  %b = exec.buffer output "b" : !t
  exec.launch @wide(%x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x) into (%a) : !t,
      !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t
  exec.launch @copy(%x) into (%b) : !t, !t
}
