// RUN: kerf-opt %s --kerf-parallelize=mesh=dp=2 --kerf-lower | FileCheck %s --implicit-check-not='scope = "x"'
// RUN: kerf-opt %s --kerf-parallelize=mesh=dp=2 --mlir-print-debuginfo | kerf-opt --kerf-lower \
// RUN:   | FileCheck %s --implicit-check-not='scope = "x"'

// What an op is lowered to has its scope. The name of an argument is no scope, though the argument's
// buffer has its location, and a kernel's scalar code has none.
// CHECK:     exec.kernel
// CHECK-NOT: kerf.scope
// CHECK:     exec.program
// CHECK:     exec.launch {{.*}}kerf.scope = "attend"
!t = tensor<4x8xf32>
func.func @main(%x: !t loc("x")) -> !t {
  %y = kerf.softmax %x dims [1] {kerf.scope = "attend"} : !t
  return %y : !t
}
