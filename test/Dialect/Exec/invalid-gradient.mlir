// RUN: kerf-opt %s --split-input-file --verify-diagnostics

!rows = memref<2x4xf32>
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %s = exec.buffer scratch : memref<4xf32>
  %v = exec.view %x : memref<8xf32> as !rows
  %g = exec.view %x : memref<8xf32> as memref<1x4xf32>
  // expected-error @+1 {{needs each gradient in its primal's shape and type, with contiguous rows}}
  exec.attention_grad %v, %v, %v, %v, %v into %v, %g, %v, %s scale 1.0
      : !rows, !rows, !rows, !rows, !rows, !rows, memref<1x4xf32>, !rows, memref<4xf32>
}

// -----

!rows = memref<2x4xf32>
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %s = exec.buffer scratch : memref<4xf32>
  %v = exec.view %x : memref<8xf32> as !rows
  %g = exec.view %x : memref<8xf32> as memref<2x4xf32, strided<[1, 2]>>
  // expected-error @+1 {{needs each gradient in its primal's shape and type, with contiguous rows}}
  exec.attention_grad %v, %v, %v, %v, %v into %v, %g, %v, %s scale 1.0
      : !rows, !rows, !rows, !rows, !rows, !rows, memref<2x4xf32, strided<[1, 2]>>, !rows, memref<4xf32>
}

// -----

!rows = memref<2x4xf32>
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %s = exec.buffer scratch : memref<2xf32>
  %v = exec.view %x : memref<8xf32> as !rows
  %g = exec.view %x : memref<8xf32> as memref<2x4xf32>
  // expected-error @+1 {{needs two f32s of scratch for each query}}
  exec.attention_grad %v, %v, %v, %v, %v into %v, %g, %v, %s scale 1.0
      : !rows, !rows, !rows, !rows, !rows, !rows, memref<2x4xf32>, !rows, memref<2xf32>
}

// -----

!rows = memref<2x4xf32>
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %s = exec.buffer scratch : memref<4xf32>
  %v = exec.view %x : memref<8xf32> as !rows
  %g = exec.view %x : memref<8xf32> as memref<2x4xf32>
  // expected-error @+1 {{may have a positive window only if it is causal}}
  exec.attention_grad %v, %v, %v, %v, %v into %v, %g, %v, %s scale 1.0 window 2
      : !rows, !rows, !rows, !rows, !rows, !rows, memref<2x4xf32>, !rows, memref<4xf32>
}

// -----

exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %ids = exec.buffer input "ids" : memref<2xi64>
  %y = exec.buffer output "y" : memref<8xf32>
  %updates = exec.view %x : memref<8xf32> as memref<1x2x4xf32>
  %indices = exec.view %ids : memref<2xi64> as memref<1x2xi64>
  %out = exec.view %y : memref<8xf32> as memref<1x4x2xf32>
  // expected-error @+1 {{needs the shapes [b,i,d], [b,i] and [b,v,d]}}
  exec.scatter_add %updates, %indices into %out : memref<1x2x4xf32>, memref<1x2xi64>, memref<1x4x2xf32>
}

// -----

exec.program {
  %x = exec.buffer input "x" : memref<8xbf16>
  %ids = exec.buffer input "ids" : memref<2xi64>
  %y = exec.buffer output "y" : memref<8xbf16>
  %updates = exec.view %x : memref<8xbf16> as memref<1x2x4xbf16>
  %indices = exec.view %ids : memref<2xi64> as memref<1x2xi64>
  %out = exec.view %y : memref<8xbf16> as memref<1x2x4xbf16>
  // expected-error @+1 {{needs f32 or f64 throughout, and i64 indices}}
  exec.scatter_add %updates, %indices into %out : memref<1x2x4xbf16>, memref<1x2xi64>, memref<1x2x4xbf16>
}

// -----

exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %ids = exec.buffer input "ids" : memref<2xi32>
  %y = exec.buffer output "y" : memref<8xf32>
  %updates = exec.view %x : memref<8xf32> as memref<1x2x4xf32>
  %indices = exec.view %ids : memref<2xi32> as memref<1x2xi32>
  %out = exec.view %y : memref<8xf32> as memref<1x2x4xf32>
  // expected-error @+1 {{needs f32 or f64 throughout, and i64 indices}}
  exec.scatter_add %updates, %indices into %out : memref<1x2x4xf32>, memref<1x2xi32>, memref<1x2x4xf32>
}

// -----

exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %ids = exec.buffer input "ids" : memref<2xi64>
  %y = exec.buffer output "y" : memref<8xf32>
  %updates = exec.view %x : memref<8xf32> as memref<1x2x4xf32>
  %indices = exec.view %ids : memref<2xi64> as memref<1x2xi64>
  %out = exec.view %y : memref<8xf32> as memref<1x2x4xf32, strided<[8, 1, 2]>>
  // expected-error @+1 {{needs row-major views}}
  exec.scatter_add %updates, %indices into %out : memref<1x2x4xf32>, memref<1x2xi64>, memref<1x2x4xf32, strided<[8, 1, 2]>>
}

// -----

!rows = memref<2x4xf32>
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %s = exec.buffer scratch : memref<4xf32>
  %v = exec.view %x : memref<8xf32> as !rows
  // expected-error @+1 {{needs f32 sinks of [s,1], if any, before its key range and its row state}}
  exec.attention_grad %v, %v, %v, %v, %v row_state %v into %v, %v, %v, %s scale 1.0 dropout 0.5
      : !rows, !rows, !rows, !rows, !rows, !rows, !rows, !rows, !rows, memref<4xf32>
}
