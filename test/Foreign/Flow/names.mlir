// Arguments are named by their attributes, their locations or their places.

// RUN: kerf import %s --parameters 'v\..*|input_4' | FileCheck %s
// RUN: kerf-opt %s --kerf-preprocess='parameters=v\..*|input_4' | FileCheck %s
// RUN: echo '{"parameters": "v[.].*|input_4"}' > %t.json
// RUN: kerf import %s --config %t.json | FileCheck %s
// CHECK:      kerf.input = "given"
// CHECK-SAME: kerf.param = "v.a]b.0.mu"
// CHECK-SAME: kerf.buffer, kerf.param = "v.1"
// CHECK-SAME: kerf.input = "x"
// CHECK-SAME: kerf.param = "input_4"
// CHECK-SAME: kerf.output = "output_0"

// RUN: not kerf import %s --parameters 'w.*' 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: {{.*}}--parameters 'w.*' matches no argument

// RUN: kerf plan %s --mesh fsdp=2,tp=2 2>&1 | FileCheck %s --check-prefix=UNMARKED
// UNMARKED:      warning: the model has no weights, so 'fsdp' splits only the batch
// UNMARKED-NEXT: note: if some arguments are weights, name them with --parameters
// UNMARKED:      note: {{.*}}'dp'; if some arguments are weights, name them with --parameters
func.func @main(%a: tensor<4xf32> {kerf.input = "given"} loc("ignored"),
                %b: tensor<4xf32> loc("v['a]b'][0].mu"), %c: tensor<4xi32> loc("v[<flat index 1>]"),
                %d: tensor<4xf32> loc("x"), %e: tensor<4xf32> loc("x")) -> tensor<4xf32> {
  %0 = kerf.elementwise add %a, %b : tensor<4xf32>
  return %0 : tensor<4xf32>
}
