// JAX writes the gradients of a strided convolution with dilations. They become the libraries'
// backward routines, with the forward pass's stride.

// RUN: kerf-opt %s --kerf-parallelize --kerf-lower | FileCheck %s

// CHECK: exec.convolution image_grad {{.*}} stride [2] dilation [1] pad [1]
// CHECK: exec.convolution kernel_grad {{.*}} stride [2] dilation [1] pad [1]
func.func @main(%x: tensor<2x8x4xf32>, %k: tensor<3x4x5xf32>, %dy: tensor<2x4x5xf32>)
    -> (tensor<2x8x4xf32>, tensor<3x4x5xf32>) {
  %r = stablehlo.reverse %k, dims = [0] : tensor<3x4x5xf32>
  %dx = stablehlo.convolution(%dy, %r) dim_numbers = [b, 0, f]x[0, o, i]->[b, 0, f],
      window = {pad = [[1, 2]], lhs_dilate = [2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x4x5xf32>, tensor<3x4x5xf32>) -> tensor<2x8x4xf32>
  %dk = stablehlo.convolution(%x, %dy) dim_numbers = [f, 0, b]x[i, 0, o]->[0, b, f],
      window = {pad = [[1, 0]], rhs_dilate = [2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x8x4xf32>, tensor<2x4x5xf32>) -> tensor<3x4x5xf32>
  return %dx, %dk : tensor<2x8x4xf32>, tensor<3x4x5xf32>
}
