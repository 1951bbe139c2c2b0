// A custom call keeps its comparator, but no function that was inlined, and gets no warning.
// RUN: kerf plan %s 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK: output_0 (output) 2

func.func @greater(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<i1> {
  %is = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %is : tensor<i1>
}
func.func private @inner(%u: tensor<5xui32>) -> tensor<5xi32> {
  %i = stablehlo.convert %u : (tensor<5xui32>) -> tensor<5xi32>
  return %i : tensor<5xi32>
}
func.func private @outer(%u: tensor<5xui32>) -> tensor<5xi32> {
  %i = call @inner(%u) : (tensor<5xui32>) -> tensor<5xi32>
  %j = stablehlo.abs %i : tensor<5xi32>
  return %j : tensor<5xi32>
}
func.func @main(%x: tensor<5xf32>) -> tensor<2xf32> {
  %u = stablehlo.iota dim = 0 : tensor<5xui32>
  %i = call @outer(%u) : (tensor<5xui32>) -> tensor<5xi32>
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %none = stablehlo.constant dense<-1> : tensor<i32>
  %top:2 = stablehlo.custom_call @ApproxTopK(%x, %i, %low, %none) {called_computations = [@greater],
      mhlo.backend_config = {aggregate_to_topk = true, reduction_dim = 0 : i64, top_k = 2 : i64}}
      : (tensor<5xf32>, tensor<5xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
  return %top#0 : tensor<2xf32>
}
