// RUN: kerf-opt %s --split-input-file --verify-diagnostics | kerf-opt --split-input-file | FileCheck %s

!rows = memref<2x2xf32>
!ids = memref<2x2xi64>
!stack = memref<1x2x2xf32>
!scratch = memref<2304xi8>
exec.program {
  %floats = exec.buffer input "x" : memref<4xf32>
  %integers = exec.buffer input "i" : memref<4xi64>
  %s = exec.buffer scratch : !scratch
  %x = exec.view %floats : memref<4xf32> as !rows
  %i = exec.view %integers : memref<4xi64> as !ids
  %w = exec.view %floats : memref<4xf32> as !stack
  %kept = exec.buffer scratch : memref<256xi8>
  %ys = exec.buffer scratch : memref<4xf32>
  %y = exec.view %ys : memref<4xf32> as !rows
  %dxs = exec.buffer scratch : memref<4xf32>
  %dx = exec.view %dxs : memref<4xf32> as !rows
  %dshares = exec.buffer scratch : memref<4xf32>
  %dshare = exec.view %dshares : memref<4xf32> as !rows
  %dgates = exec.buffer scratch : memref<4xf32>
  %dgate = exec.view %dgates : memref<4xf32> as !stack
  %ddowns = exec.buffer scratch : memref<4xf32>
  %ddown = exec.view %ddowns : memref<4xf32> as !stack
  // CHECK: exec.experts gelu {{.*}} into %{{[0-9]+}}, %{{[0-9]+}} kept %{{[0-9]+}} round_rows 4 :
  exec.experts gelu %x[%i] * %x with %w, %w into %y, %s kept %kept round_rows 4
      : !rows, !ids, !rows, !stack, !stack, !rows, !scratch, memref<256xi8>
  // CHECK: exec.experts_grad swish {{.*}} kept %{{[0-9]+}} into {{.*}} transposed total 2 round_rows 3 :
  exec.experts_grad swish %x[%i] * %x, %x with %w, %w kept %kept into %dx, %dshare[%dgate, %ddown], %s transposed total 2 round_rows 3
      : !rows, !ids, !rows, !rows, !stack, !stack, memref<256xi8>, !rows, !rows, !stack, !stack, !scratch
}

// -----

!rows = memref<2x2xf32>
!ids = memref<2x2xi64>
!stack = memref<1x2x2xf32>
!scratch = memref<2304xi8>
exec.program {
  %floats = exec.buffer scratch : memref<4xf32>
  %integers = exec.buffer scratch : memref<4xi64>
  %s = exec.buffer scratch : !scratch
  %x = exec.view %floats : memref<4xf32> as !rows
  %i = exec.view %integers : memref<4xi64> as !ids
  %w = exec.view %floats : memref<4xf32> as !stack
  // expected-error @+1 {{a round of at most as many rows}}
  exec.experts gelu %x[%i] * %x with %w, %w into %x, %s round_rows 5
      : !rows, !ids, !rows, !stack, !stack, !rows, !scratch
}

// -----

!rows = memref<2x2xf32>
!ids = memref<2x2xi64>
!stack = memref<1x2x2xf32>
!scratch = memref<2304xi8>
exec.program {
  %floats = exec.buffer scratch : memref<4xf32>
  %integers = exec.buffer scratch : memref<4xi64>
  %s = exec.buffer scratch : !scratch
  %x = exec.view %floats : memref<4xf32> as !rows
  %i = exec.view %integers : memref<4xi64> as !ids
  %w = exec.view %floats : memref<4xf32> as !stack
  // expected-error @+1 {{needs row-major views in the shapes that kerf.experts has}}
  exec.experts gelu %x[%i] * %x with %w, %w into %w, %s round_rows 4
      : !rows, !ids, !rows, !stack, !stack, !stack, !scratch
}

// -----

!rows = memref<2x2xf32>
!ids = memref<2x2xi64>
!stack = memref<1x2x2xf32>
!scratch = memref<2048xi8>
exec.program {
  %floats = exec.buffer scratch : memref<4xf32>
  %integers = exec.buffer scratch : memref<4xi64>
  %s = exec.buffer scratch : !scratch
  %x = exec.view %floats : memref<4xf32> as !rows
  %i = exec.view %integers : memref<4xi64> as !ids
  %w = exec.view %floats : memref<4xf32> as !stack
  // expected-error @+1 {{has a scratch or a kept buffer of the wrong size}}
  exec.experts gelu %x[%i] * %x with %w, %w into %x, %s round_rows 4
      : !rows, !ids, !rows, !stack, !stack, !rows, !scratch
}
