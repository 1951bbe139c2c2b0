module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<6x4x5xf32>, %arg2: tensor<6x7x8x2xf32>) -> (tensor<6x4x4x2xf32> {jax.result_info = "result[0]"}, tensor<4x14xf32> {jax.result_info = "result[1]"}, tensor<45xf32> {jax.result_info = "result[2]"}, tensor<6x7x8x2xf32> {jax.result_info = "result[3]"}) {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
    %1 = "stablehlo.reduce_window"(%arg2, %0) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [1, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %19 = stablehlo.maximum %arg3, %arg4 : tensor<f32>
      stablehlo.return %19 : tensor<f32>
    }) : (tensor<6x7x8x2xf32>, tensor<f32>) -> tensor<6x4x4x2xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<f32>
    %3 = "stablehlo.reduce_window"(%arg0, %2) <{base_dilations = array<i64: 2, 3>, padding = dense<[[-1, 2], [3, -1]]> : tensor<2x2xi64>, window_dilations = array<i64: 2, 1>, window_dimensions = array<i64: 3, 2>, window_strides = array<i64: 2, 1>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %19 = stablehlo.maximum %arg3, %arg4 : tensor<f32>
      stablehlo.return %19 : tensor<f32>
    }) : (tensor<6x5xf32>, tensor<f32>) -> tensor<4x14xf32>
    %4 = stablehlo.reshape %arg1 : (tensor<6x4x5xf32>) -> tensor<120xf32>
    %cst_1 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<f32>
    %6 = "stablehlo.reduce_window"(%4, %5) <{base_dilations = array<i64: 1>, padding = dense<[[4, 9]]> : tensor<1x2xi64>, window_dilations = array<i64: 2>, window_dimensions = array<i64: 23>, window_strides = array<i64: 2>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %19 = stablehlo.maximum %arg3, %arg4 : tensor<f32>
      stablehlo.return %19 : tensor<f32>
    }) : (tensor<120xf32>, tensor<f32>) -> tensor<45xf32>
    %7 = call @round(%arg2) : (tensor<6x7x8x2xf32>) -> tensor<6x7x8x2xf32>
    %cst_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<f32>
    %9 = "stablehlo.reduce_window"(%7, %8) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 1, 1>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %19 = stablehlo.maximum %arg3, %arg4 : tensor<f32>
      stablehlo.return %19 : tensor<f32>
    }) : (tensor<6x7x8x2xf32>, tensor<f32>) -> tensor<6x4x8x2xf32>
    %10 = stablehlo.multiply %9, %9 : tensor<6x4x8x2xf32>
    %cst_3 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<6x4x8x2xf32>
    %12 = stablehlo.multiply %11, %9 : tensor<6x4x8x2xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %13 = stablehlo.reduce(%10 init: %cst_4) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<6x4x8x2xf32>, tensor<f32>) -> tensor<f32>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<6x4x8x2xf32>
    %15 = stablehlo.multiply %14, %12 : tensor<6x4x8x2xf32>
    %cst_6 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %16 = stablehlo.pad %7, %cst_6, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<6x7x8x2xf32>, tensor<f32>) -> tensor<6x9x10x2xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %17 = "stablehlo.select_and_scatter"(%16, %15, %cst_7) <{padding = dense<0> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 1, 1>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %19 = stablehlo.compare GE, %arg3, %arg4, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %19 : tensor<i1>
    }, {
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %19 = stablehlo.add %arg3, %arg4 : tensor<f32>
      stablehlo.return %19 : tensor<f32>
    }) : (tensor<6x9x10x2xf32>, tensor<6x4x8x2xf32>, tensor<f32>) -> tensor<6x9x10x2xf32>
    %18 = stablehlo.slice %17 [0:6, 1:8, 1:9, 0:2] : (tensor<6x9x10x2xf32>) -> tensor<6x7x8x2xf32>
    return %1, %3, %6, %18 : tensor<6x4x4x2xf32>, tensor<4x14xf32>, tensor<45xf32>, tensor<6x7x8x2xf32>
  }
  func.func private @round(%arg0: tensor<6x7x8x2xf32>) -> tensor<6x7x8x2xf32> {
    %0 = stablehlo.round_nearest_even %arg0 : tensor<6x7x8x2xf32>
    return %0 : tensor<6x7x8x2xf32>
  }
}
