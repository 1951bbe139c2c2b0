module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<24xf32>, %arg2: tensor<24xf32>) -> (tensor<24xf32> {jax.result_info = "result[0]"}, tensor<24xf32> {jax.result_info = "result[1]"}, tensor<24xf32> {jax.result_info = "result[2]"}, tensor<24xf32> {jax.result_info = "result[3]"}, tensor<24xf32> {jax.result_info = "result[4]"}, tensor<24xf32> {jax.result_info = "result[5]"}, tensor<24xf32> {jax.result_info = "result[6]"}, tensor<6x5xf32> {jax.result_info = "result[7]"}, tensor<6x5xf32> {jax.result_info = "result[8]"}, tensor<6x5xf32> {jax.result_info = "result[9]"}, tensor<6x5xf32> {jax.result_info = "result[10]"}) {
    %0 = stablehlo.cbrt %arg1 : tensor<24xf32>
    %1 = chlo.asin %arg1 : tensor<24xf32> -> tensor<24xf32>
    %2 = stablehlo.atan2 %arg1, %arg2 : tensor<24xf32>
    %3 = chlo.asinh %arg1 : tensor<24xf32> -> tensor<24xf32>
    %4 = call @arccosh(%arg1) : (tensor<24xf32>) -> tensor<24xf32>
    %5 = chlo.erfc %arg1 : tensor<24xf32> -> tensor<24xf32>
    %6 = chlo.erf_inv %arg1 : tensor<24xf32> -> tensor<24xf32>
    %cst = stablehlo.constant dense<5.000000e+00> : tensor<f32>
    %7 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %8 = stablehlo.multiply %arg0, %7 : tensor<6x5xf32>
    %9 = chlo.lgamma %8 : tensor<6x5xf32> -> tensor<6x5xf32>
    %cst_0 = stablehlo.constant dense<5.000000e+00> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %11 = stablehlo.multiply %arg0, %10 : tensor<6x5xf32>
    %12 = chlo.digamma %11 : tensor<6x5xf32> -> tensor<6x5xf32>
    %13 = stablehlo.abs %arg0 : tensor<6x5xf32>
    %cst_1 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %15 = stablehlo.multiply %13, %14 : tensor<6x5xf32>
    %cst_2 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %17 = chlo.polygamma %16, %15 : tensor<6x5xf32>, tensor<6x5xf32> -> tensor<6x5xf32>
    %cst_3 = stablehlo.constant dense<1.500000e+01> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %19 = stablehlo.multiply %arg0, %18 : tensor<6x5xf32>
    %20 = chlo.bessel_i1e %19 : tensor<6x5xf32> -> tensor<6x5xf32>
    return %0, %1, %2, %3, %4, %5, %6, %9, %12, %17, %20 : tensor<24xf32>, tensor<24xf32>, tensor<24xf32>, tensor<24xf32>, tensor<24xf32>, tensor<24xf32>, tensor<24xf32>, tensor<6x5xf32>, tensor<6x5xf32>, tensor<6x5xf32>, tensor<6x5xf32>
  }
  func.func private @arccosh(%arg0: tensor<24xf32>) -> tensor<24xf32> {
    %0 = chlo.acosh %arg0 : tensor<24xf32> -> tensor<24xf32>
    return %0 : tensor<24xf32>
  }
}
