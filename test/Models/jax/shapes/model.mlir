module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<6x5xf32>, %arg2: tensor<5x7xf32>) -> (tensor<12x10xf32> {jax.result_info = "result[0]"}, tensor<3x3xf32> {jax.result_info = "result[1]"}, tensor<12x5xf32> {jax.result_info = "result[2]"}, tensor<12x12xf32> {jax.result_info = "result[3]"}, tensor<8x5xf32> {jax.result_info = "result[4]"}, tensor<6x5xf32> {jax.result_info = "result[5]"}, tensor<6x5xf32> {jax.result_info = "result[6]"}) {
    %cst = stablehlo.constant dense<[[0.000000e+00, 1.000000e+00, 2.82842708, 5.19615269, 8.000000e+00], [11.1803398, 14.6969385, 18.5202579, 22.6274166, 2.700000e+01], [31.622776, 36.482872, 41.5692215, 46.8721657, 5.238320e+01], [58.0947495, 6.400000e+01, 7.009280e+01, 76.3675308, 82.8190765], [89.4427185, 96.2340927, 103.189148, 110.304123, 117.575508], [1.250000e+02, 132.574509, 140.296112, 148.162064, 156.169769]]> : tensor<6x5xf32>
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [1, 3] : (tensor<6x5xf32>) -> tensor<1x6x1x5xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1, 2, 3] : (tensor<1x6x1x5xf32>) -> tensor<2x6x2x5xf32>
    %2 = stablehlo.reshape %1 : (tensor<2x6x2x5xf32>) -> tensor<12x10xf32>
    %3 = stablehlo.slice %arg0 [1:6:2, 0:5:2] : (tensor<6x5xf32>) -> tensor<3x3xf32>
    %4 = stablehlo.reverse %3, dims = [1] : tensor<3x3xf32>
    %5 = stablehlo.slice %arg0 [0:0, 0:5] : (tensor<6x5xf32>) -> tensor<0x5xf32>
    %6 = stablehlo.concatenate %arg0, %5, %arg1, dim = 0 : (tensor<6x5xf32>, tensor<0x5xf32>, tensor<6x5xf32>) -> tensor<12x5xf32>
    %7 = stablehlo.slice %arg1 [0:1, 0:1] : (tensor<6x5xf32>) -> tensor<1x1xf32>
    %8 = stablehlo.reshape %7 : (tensor<1x1xf32>) -> tensor<f32>
    %9 = stablehlo.pad %arg0, %8, low = [-1, 2], high = [2, -3], interior = [1, 2] : (tensor<6x5xf32>, tensor<f32>) -> tensor<12x12xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %10 = stablehlo.pad %arg0, %cst_0, low = [-7, 0], high = [9, 0], interior = [0, 0] : (tensor<6x5xf32>, tensor<f32>) -> tensor<8x5xf32>
    %11 = stablehlo.add %arg0, %cst : tensor<6x5xf32>
    %12 = stablehlo.slice %arg0 [0:0, 0:5] : (tensor<6x5xf32>) -> tensor<0x5xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %13 = stablehlo.reduce(%12 init: %cst_1) applies stablehlo.add across dimensions = [0] : (tensor<0x5xf32>, tensor<f32>) -> tensor<5xf32>
    %14 = stablehlo.slice %arg0 [0:6, 0:0] : (tensor<6x5xf32>) -> tensor<6x0xf32>
    %15 = stablehlo.slice %arg2 [0:0, 0:5] : (tensor<5x7xf32>) -> tensor<0x5xf32>
    %16 = stablehlo.dot_general %14, %15, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x0xf32>, tensor<0x5xf32>) -> tensor<6x5xf32>
    %17 = stablehlo.broadcast_in_dim %13, dims = [1] : (tensor<5xf32>) -> tensor<1x5xf32>
    %18 = stablehlo.broadcast_in_dim %17, dims = [0, 1] : (tensor<1x5xf32>) -> tensor<6x5xf32>
    %19 = stablehlo.add %18, %16 : tensor<6x5xf32>
    return %2, %4, %6, %9, %10, %11, %19 : tensor<12x10xf32>, tensor<3x3xf32>, tensor<12x5xf32>, tensor<12x12xf32>, tensor<8x5xf32>, tensor<6x5xf32>, tensor<6x5xf32>
  }
}
