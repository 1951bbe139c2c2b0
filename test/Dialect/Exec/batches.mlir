// RUN: kerf-opt %s --split-input-file --verify-diagnostics

exec.kernel @fill(%y: memref<8xf32>) space [8] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[1] : memref<8xf32>
}
exec.program {
  %a = exec.buffer scratch : memref<8xf32>
  exec.launch @fill() into (%a) : memref<8xf32>
  exec.repeat 2
  // expected-error @below {{is 'alongside', but does not follow a launch}}
  exec.launch @fill() into (%a) alongside : memref<8xf32>
  exec.end_repeat
}

// -----

exec.kernel @copy(%x: memref<8xf32>, %y: memref<8xf32>) space [8] {
  %v = exec.load %x[1] : memref<8xf32>
  exec.store %v, %y[1] : memref<8xf32>
}
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %a = exec.buffer scratch : memref<8xf32>
  %b = exec.buffer scratch : memref<8xf32>
  // expected-note @below {{this is the other launch}}
  exec.launch @copy(%x) into (%a) : memref<8xf32>, memref<8xf32>
  exec.launch @copy(%x) into (%b) alongside : memref<8xf32>, memref<8xf32>
  %c = exec.buffer scratch : memref<8xf32>
  // expected-error @below {{reads a buffer that a launch of its batch writes}}
  exec.launch @copy(%a) into (%c) alongside : memref<8xf32>, memref<8xf32>
}

// -----

exec.kernel @copy(%x: memref<8xf32>, %y: memref<8xf32>) space [8] {
  %v = exec.load %x[1] : memref<8xf32>
  exec.store %v, %y[1] : memref<8xf32>
}
exec.program {
  %x = exec.buffer input "x" : memref<8xf32>
  %a = exec.buffer scratch : memref<8xf32>
  %b = exec.buffer scratch : memref<8xf32>
  exec.launch @copy(%x) into (%a) : memref<8xf32>, memref<8xf32>
  // expected-note @below {{this is the other launch}}
  exec.launch @copy(%a) into (%b) : memref<8xf32>, memref<8xf32>
  // expected-error @below {{writes a buffer that a launch of its batch reads}}
  exec.launch @copy(%x) into (%a) alongside : memref<8xf32>, memref<8xf32>
}

// -----

// In turn, these launches could share the bytes of %a and %c.
exec.kernel @copy(%x: memref<8xf32>, %y: memref<8xf32>) space [8] {
  %v = exec.load %x[1] : memref<8xf32>
  exec.store %v, %y[1] : memref<8xf32>
}
exec.program arena 768 {
  %x = exec.buffer input "x" at 0 : memref<8xf32>
  %a = exec.buffer scratch at 256 : memref<8xf32>
  %b = exec.buffer scratch at 512 : memref<8xf32>
  %c = exec.buffer scratch at 256 : memref<8xf32>
  exec.launch @copy(%x) into (%a) : memref<8xf32>, memref<8xf32>
  // expected-note @below {{this is the other launch}}
  exec.launch @copy(%a) into (%b) : memref<8xf32>, memref<8xf32>
  // expected-error @below {{has a buffer that shares bytes with another buffer of its batch}}
  exec.launch @copy(%x) into (%c) alongside : memref<8xf32>, memref<8xf32>
}

// -----

// Slices of a 4x6 matrix. The last one runs over the end of each row, into the first one.
exec.kernel @left(%y: memref<24xf32>) space [4, 2] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[6, 1] : memref<24xf32>
}
exec.kernel @middle(%y: memref<24xf32>) space [4, 3] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[6, 1] offset 2 : memref<24xf32>
}
exec.kernel @wraps(%y: memref<24xf32>) space [3, 2] {
  %one = arith.constant 1.0 : f32
  exec.store %one, %y[6, 1] offset 5 : memref<24xf32>
}
exec.program {
  %a = exec.buffer scratch : memref<24xf32>
  // expected-note @below {{this is the other launch}}
  exec.launch @left() into (%a) : memref<24xf32>
  exec.launch @middle() into (%a) alongside : memref<24xf32>
  // expected-error @below {{may write the same elements as a launch of its batch}}
  exec.launch @wraps() into (%a) alongside : memref<24xf32>
}
