// What torch-mlir prints for a scatter that replaces, a roll by zero, the counts of an adaptive
// pool, and, as StableHLO, a range.
// RUN: %evaluate %s - {} 'x=[1.0, 3, 2]' 'i=[[2], [0], [3]]' | FileCheck %s
// CHECK-DAG: placed [4]: 3 9 1 2;
// CHECK-DAG: rolled [3]: 1 3 2;
// CHECK-DAG: sum []: 6;
// CHECK-DAG: last []: 2;
// CHECK-DAG: range [3]: 0 1 2;

#all = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>
func.func @main(%x: tensor<3xf32> {kerf.input = "x"}, %i: tensor<3x1xi64> {kerf.input = "i"})
    -> (tensor<4xf32> {kerf.output = "placed"}, tensor<3xf32> {kerf.output = "rolled"},
        tensor<f32> {kerf.output = "sum"}, tensor<f32> {kerf.output = "last"},
        tensor<3xi64> {kerf.output = "range"}) {
  %nines = arith.constant dense<9.0> : tensor<4xf32>
  %placed = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
      ins(%x, %i : tensor<3xf32>, tensor<3x1xi64>) outs(%nines : tensor<4xf32>) {
  ^bb0(%new: f32, %old: f32):
    tm_tensor.yield %new : f32
  } -> tensor<4xf32>

  %empty = tensor.extract_slice %x[0] [0] [1] : tensor<3xf32> to tensor<0xf32>
  %rolled = tensor.concat dim(0) %x, %empty : (tensor<3xf32>, tensor<0xf32>) -> tensor<3xf32>

  %zero = arith.constant dense<0.0> : tensor<f32>
  %both:2 = linalg.generic {indexing_maps = [#all, #none, #none], iterator_types = ["reduction"]}
      ins(%x : tensor<3xf32>) outs(%zero, %zero : tensor<f32>, tensor<f32>) {
  ^bb0(%in: f32, %sum: f32, %last: f32):
    %next = arith.addf %in, %sum : f32
    linalg.yield %next, %in : f32, f32
  } -> (tensor<f32>, tensor<f32>)

  %steps = arith.constant dense<2.5> : tensor<1xf64>
  %whole = stablehlo.ceil %steps : tensor<1xf64>
  %count = stablehlo.convert %whole : (tensor<1xf64>) -> tensor<1xi64>
  %range = stablehlo.dynamic_iota %count, dim = 0 : (tensor<1xi64>) -> tensor<3xi64>
  return %placed, %rolled, %both#0, %both#1, %range
      : tensor<4xf32>, tensor<3xf32>, tensor<f32>, tensor<f32>, tensor<3xi64>
}
