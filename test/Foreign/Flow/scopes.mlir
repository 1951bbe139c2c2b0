// JAX's names become scopes, and locations keep the innermost line.

// RUN: kerf-opt %s --kerf-read-scopes --kerf-flatten --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK: stablehlo.sine{{.*}}kerf.scope = "Net.Block_1.Dense_0"{{.*}} loc("model.py":7:4)
// CHECK: stablehlo.cosine{{.*}}kerf.scope = "Net.Block_0"
// CHECK: stablehlo.tanh{{.*}}kerf.scope = "Net.attention.query"
// CHECK: stablehlo.negate{{.*}}kerf.scope = "Net.attention"
// CHECK: stablehlo.abs
// CHECK-NOT: kerf.scope
#frames = loc(callsite("Block.__call__"("model.py":7:4 to :20) at "<module>"("train.py":1:0)))
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.sine %x : tensor<4xf32> loc("jit(f)/Net/Block_1/Dense_0/sin"(#frames))
  %1 = stablehlo.cosine %0 : tensor<4xf32>
      loc("jit(f)/transpose(jvp(Net))/while/body/checkpoint/Block_0/ab,bc->ac/cos")
  %2 = call @g(%1) : (tensor<4xf32>) -> tensor<4xf32> loc("jit:"("jit(f)/Net/attention/jit(g)"))
  %3 = stablehlo.abs %2 : tensor<4xf32> loc("jit(f)/jvp(jit(h))/abs")
  return %3 : tensor<4xf32>
}
func.func private @g(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x : tensor<4xf32> loc("query/tanh")
  %1 = stablehlo.negate %0 : tensor<4xf32> loc("neg")
  return %1 : tensor<4xf32>
}
