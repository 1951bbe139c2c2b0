// RUN: kerf-opt %s --split-input-file --verify-diagnostics

exec.program arena 1024 {
  %a = exec.buffer parameter "a" at 0 : memref<64xf32>
  %b = exec.buffer parameter "b" at 512 : memref<64xf32>
  // expected-error @+1 {{needs each parameter to start where the one before it ends}}
  %w = exec.adjoin %a, %b : (memref<64xf32>, memref<64xf32>) -> memref<128xf32>
}

// -----

exec.program {
  %a = exec.buffer parameter "a" : memref<64xf32>
  %x = exec.buffer input "x" : memref<64xf32>
  // expected-error @+1 {{takes only parameters of its own element type}}
  %w = exec.adjoin %a, %x : (memref<64xf32>, memref<64xf32>) -> memref<128xf32>
}

// -----

!matrix = memref<1x2x2xf32>
!column = memref<1x2x2xf32, strided<[0, 1, 0]>>
exec.program {
  %x = exec.buffer input "x" : memref<4xf32>
  %y = exec.buffer scratch : memref<4xf32>
  %a = exec.view %x : memref<4xf32> as !matrix
  %c = exec.view %x : memref<4xf32> as !column
  %o = exec.view %y : memref<4xf32> as !matrix
  // expected-error @+1 {{takes an addend like its result, or of one row, unless it accumulates}}
  exec.matmul %a, %a plus %c into %o : !matrix, !matrix, !column, !matrix
}

// -----

!matrix = memref<1x2x2xf32>
exec.program {
  %x = exec.buffer input "x" : memref<4xf32>
  // expected-note @+1 {{this is the buffer}}
  %y = exec.buffer scratch : memref<4xf32>
  %a = exec.view %x : memref<4xf32> as !matrix
  %o = exec.view %y : memref<4xf32> as !matrix
  // expected-error @+1 {{reads a buffer that was never written, or has been overwritten}}
  exec.matmul %a, %a into %o accumulates : !matrix, !matrix, !matrix
}

// -----

// The gradients may be columns of one matrix, but not the same columns.
!rows = memref<2x4xf32>
!left = memref<2x4xf32, strided<[12, 1]>>
!middle = memref<2x4xf32, strided<[12, 1], offset: 4>>
!astride = memref<2x4xf32, strided<[12, 1], offset: 7>>
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %g = exec.buffer scratch : memref<24xf32>
  %s = exec.buffer scratch : memref<4xf32>
  %v = exec.view %x : memref<8xf32> as !rows
  %dq = exec.view %g : memref<24xf32> as !left
  %dk = exec.view %g : memref<24xf32> as !middle
  %dv = exec.view %g : memref<24xf32> as !astride
  // expected-error @+1 {{writes two of its results to the same elements}}
  exec.attention_grad %v, %v, %v, %v, %v into %dq, %dk, %dv, %s scale 1.0
      : !rows, !rows, !rows, !rows, !rows, !left, !middle, !astride, memref<4xf32>
}

// -----

!heads = memref<2x2x4xf32>
!summed = memref<2x2x4xf32, strided<[0, 4, 1]>>
exec.program {
  %x = exec.buffer input "x" : memref<16xf32>
  %g = exec.buffer scratch : memref<16xf32>
  %s = exec.buffer scratch : memref<8xf32>
  %v = exec.view %x : memref<16xf32> as !heads
  %d = exec.view %g : memref<16xf32> as !summed
  // expected-error @+1 {{may sum only over queries that share both their key and their value}}
  exec.attention_grad %v, %v, %v, %v, %v into %v, %d, %d, %s scale 1.0
      : !heads, !heads, !heads, !heads, !heads, !heads, !summed, !summed, memref<8xf32>
}

// -----

// Writing the second half does not bring back the first. Writing all of it does.
exec.kernel @low(%y: memref<8xf32>) space [4] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[1] : memref<8xf32>
}
exec.kernel @high(%y: memref<8xf32>) space [4] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[1] offset 4 : memref<8xf32>
}
exec.kernel @copy(%x: memref<8xf32>, %y: memref<8xf32>) space [8] {
  %0 = exec.load %x[1] : memref<8xf32>
  exec.store %0, %y[1] : memref<8xf32>
}
exec.program arena 768 {
  // expected-note @+1 {{this is the buffer}}
  %joined = exec.buffer scratch at 0 : memref<8xf32>
  %other = exec.buffer scratch at 0 : memref<8xf32>
  %x = exec.buffer input "x" at 256 : memref<8xf32>
  %y = exec.buffer output "y" at 512 : memref<8xf32>
  exec.launch @low() into (%joined) : memref<8xf32>
  exec.launch @low() into (%other) : memref<8xf32>
  exec.launch @copy(%x) into (%joined) : memref<8xf32>, memref<8xf32>
  exec.launch @copy(%joined) into (%y) : memref<8xf32>, memref<8xf32>

  exec.launch @low() into (%joined) : memref<8xf32>
  exec.launch @low() into (%other) : memref<8xf32>
  exec.launch @high() into (%joined) : memref<8xf32>
  // expected-error @+1 {{reads a buffer that was never written, or has been overwritten}}
  exec.launch @copy(%joined) into (%y) : memref<8xf32>, memref<8xf32>
}
