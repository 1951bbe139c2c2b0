module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<6x5xf32>, %arg2: tensor<6x5xi1>, %arg3: tensor<24xf32>, %arg4: tensor<24xf32>) -> (tensor<24xf32> {jax.result_info = "result[0]"}, tensor<24xf32> {jax.result_info = "result[1]"}, tensor<24xi32> {jax.result_info = "result[2]"}, tensor<24xf32> {jax.result_info = "result[3]"}, tensor<6x5xf32> {jax.result_info = "result[4]"}, tensor<24xf32> {jax.result_info = "result[5]"}) {
    %0 = stablehlo.sign %arg3 : tensor<24xf32>
    %1 = stablehlo.round_nearest_afz %arg3 : tensor<24xf32>
    %2 = chlo.next_after %arg3, %arg4 : tensor<24xf32>, tensor<24xf32> -> tensor<24xf32>
    %3 = stablehlo.bitcast_convert %2 : (tensor<24xf32>) -> tensor<24xi32>
    %4 = stablehlo.abs %arg3 : tensor<24xf32>
    %cst = stablehlo.constant dense<1.000000e-30> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<24xf32>
    %6 = stablehlo.compare GT, %4, %5, FLOAT : (tensor<24xf32>, tensor<24xf32>) -> tensor<24xi1>
    %7 = stablehlo.compare EQ, %arg4, %arg4, FLOAT : (tensor<24xf32>, tensor<24xf32>) -> tensor<24xi1>
    %8 = stablehlo.and %6, %7 : tensor<24xi1>
    %9 = stablehlo.convert %8 : (tensor<24xi1>) -> tensor<24xi32>
    %10 = stablehlo.multiply %3, %9 : tensor<24xi32>
    %11 = stablehlo.reduce_precision %arg3, format = e5m10 : tensor<24xf32>
    %12 = stablehlo.slice %arg2 [0:1, 0:1] : (tensor<6x5xi1>) -> tensor<1x1xi1>
    %13 = stablehlo.reshape %12 : (tensor<1x1xi1>) -> tensor<i1>
    %14 = stablehlo.select %13, %arg0, %arg1 : tensor<i1>, tensor<6x5xf32>
    %15 = stablehlo.power %arg3, %arg4 : tensor<24xf32>
    return %0, %1, %10, %11, %14, %15 : tensor<24xf32>, tensor<24xf32>, tensor<24xi32>, tensor<24xf32>, tensor<6x5xf32>, tensor<24xf32>
  }
}
