// A lookup is one gather, whose indices are moved inside the table.
// RUN: kerf-opt %s --kerf-convert-stablehlo | FileCheck %s --implicit-check-not=reshape
// RUN: %evaluate %s tp=2 '{"input_0": ["tp", null]}' 'input_0=[[1.0, 2], [3, 4], [5, 6]]' 'input_1=[1, -4, 9]' | FileCheck %s --check-prefix=RESULT

// CHECK:     kerf.gather "Ab,a->ab" %arg0[
// CHECK-NOT: kerf.gather
// RESULT:    output_0 [3, 2]: 3 4 1 2 5 6;
func.func @main(%table: tensor<3x2xf32>, %ids: tensor<3xi32>) -> tensor<3x2xf32> {
  %starts = stablehlo.broadcast_in_dim %ids, dims = [0] : (tensor<3xi32>) -> tensor<3x1xi32>
  %rows = "stablehlo.gather"(%table, %starts) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 2>} : (tensor<3x2xf32>, tensor<3x1xi32>) -> tensor<3x2xf32>
  return %rows : tensor<3x2xf32>
}
