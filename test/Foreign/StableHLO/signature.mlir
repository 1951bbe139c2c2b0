// Unsigned tensors are flagged, complex ones and tuples are taken apart, and empty ones vanish.
// RUN: kerf-opt %s --kerf-convert-stablehlo --kerf-convert-stablehlo | FileCheck %s

// CHECK:      %arg0: tensor<2xi32> {kerf.input = "input_1", kerf.is_unsigned}
// CHECK-SAME: %arg1: tensor<2xf32> {kerf.input = "z.real"}, %arg2: tensor<2xf32> {kerf.input = "z.imag"})
// CHECK-SAME: -> (tensor<2xi32> {kerf.is_unsigned, kerf.output = "output_1.0"}, tensor<2xf32> {kerf.output = "output_1.1"})
// CHECK-NEXT: return %arg0, %arg2
func.func @main(%none: tensor<0xf32>, %u: tensor<2xui32>, %z: tensor<2xcomplex<f32>> {kerf.input = "z"})
    -> (tensor<0xf32>, tuple<tensor<2xui32>, tensor<2xf32>>) {
  %still = stablehlo.negate %none : tensor<0xf32>
  %both = stablehlo.tuple %z, %u : tuple<tensor<2xcomplex<f32>>, tensor<2xui32>>
  %second = stablehlo.get_tuple_element %both[1] : (tuple<tensor<2xcomplex<f32>>, tensor<2xui32>>) -> tensor<2xui32>
  %half = stablehlo.imag %z : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
  %pair = stablehlo.tuple %second, %half : tuple<tensor<2xui32>, tensor<2xf32>>
  return %still, %pair : tensor<0xf32>, tuple<tensor<2xui32>, tensor<2xf32>>
}
