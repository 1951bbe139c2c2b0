module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<6x4x5xf32>, %arg2: tensor<5x7xf32>, %arg3: tensor<6x7x8x2xf32>, %arg4: tensor<6x5xi32>, %arg5: tensor<6x5xi32>, %arg6: tensor<6x5xi1>, %arg7: tensor<6x5xi1>) -> (tensor<5x4x7xf32> {jax.result_info = "result[0]"}, tensor<6x6xi1> {jax.result_info = "result[1]"}, tensor<6x6xi32> {jax.result_info = "result[2]"}, tensor<6x10x14x5xf32> {jax.result_info = "result[3]"}) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x5xf32>, tensor<6x4x5xf32>) -> tensor<5x4x5xf32>
    %1 = stablehlo.dot_general %0, %arg2, contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<5x4x5xf32>, tensor<5x7xf32>) -> tensor<5x4x7xf32>
    %2 = stablehlo.transpose %arg7, dims = [1, 0] : (tensor<6x5xi1>) -> tensor<5x6xi1>
    %3 = stablehlo.dot_general %arg6, %2, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x5xi1>, tensor<5x6xi1>) -> tensor<6x6xi1>
    %4 = stablehlo.convert %arg4 : (tensor<6x5xi32>) -> tensor<6x5xi8>
    %c = stablehlo.constant dense<20> : tensor<i8>
    %5 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i8>) -> tensor<6x5xi8>
    %6 = stablehlo.multiply %4, %5 : tensor<6x5xi8>
    %7 = stablehlo.transpose %arg5, dims = [1, 0] : (tensor<6x5xi32>) -> tensor<5x6xi32>
    %8 = stablehlo.convert %7 : (tensor<5x6xi32>) -> tensor<5x6xi8>
    %c_0 = stablehlo.constant dense<20> : tensor<i8>
    %9 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i8>) -> tensor<5x6xi8>
    %10 = stablehlo.multiply %8, %9 : tensor<5x6xi8>
    %11 = stablehlo.dot_general %6, %10, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x5xi8>, tensor<5x6xi8>) -> tensor<6x6xi32>
    %12 = stablehlo.reshape %arg1 : (tensor<6x4x5xf32>) -> tensor<3x4x1x10xf32>
    %13 = stablehlo.convolution(%arg3, %12) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[2, 1], [0, 3]], lhs_dilate = [2, 1], rhs_dilate = [1, 2], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<6x7x8x2xf32>, tensor<3x4x1x10xf32>) -> tensor<6x10x14x5xf32>
    return %1, %3, %11, %13 : tensor<5x4x7xf32>, tensor<6x6xi1>, tensor<6x6xi32>, tensor<6x10x14x5xf32>
  }
}
