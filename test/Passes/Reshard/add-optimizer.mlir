// RUN: kerf-opt %s --kerf-add-optimizer | FileCheck %s
// RUN: kerf-opt %s --kerf-add-optimizer=no-decay=w | FileCheck %s --check-prefix=UNDECAYED
// RUN: kerf-opt %s --kerf-add-optimizer --kerf-lower | FileCheck %s --check-prefix=FUSED

// CHECK-DAG: kerf.state = "exp_avg/w"
// CHECK-DAG: kerf.state = "exp_avg_sq/w"
// CHECK-DAG: kerf.setting = "1 - lr * (weight_decay or 0.01)"
// CHECK-DAG: kerf.output = "grad_norm"
// CHECK-DAG: kerf.update = 0

// UNDECAYED-NOT: weight_decay

// One kernel updates the weight and both moments in place.
// FUSED-DAG: %[[W:.+]] = exec.buffer parameter "w"
// FUSED-DAG: %[[M:.+]] = exec.buffer state "exp_avg/w"
// FUSED-DAG: %[[V:.+]] = exec.buffer state "exp_avg_sq/w"
// FUSED:     exec.launch {{.*}} into (%[[M]], %[[V]], %[[W]])
func.func @main(%w: tensor<4x8xf32> {kerf.param = "w"}, %x: tensor<4x8xf32> {kerf.input = "x"})
    -> (tensor<4x8xf32> {kerf.gradient = "w"}) {
  %g = kerf.elementwise tanh %x : tensor<4x8xf32>
  return %g : tensor<4x8xf32>
}
