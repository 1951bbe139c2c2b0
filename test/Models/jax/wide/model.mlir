module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<24xf32>, %arg2: tensor<18xi32>, %arg3: tensor<18xi32>) -> (tensor<18xui64> {jax.result_info = "result[0]"}, tensor<24xui64> {jax.result_info = "result[1]"}, tensor<6x5xf64> {jax.result_info = "result[2]"}) {
    %0 = stablehlo.convert %arg2 : (tensor<18xi32>) -> tensor<18xui64>
    %1 = stablehlo.convert %arg3 : (tensor<18xi32>) -> tensor<18xui64>
    %2 = call @remainder(%0, %1) : (tensor<18xui64>, tensor<18xui64>) -> tensor<18xui64>
    %3 = stablehlo.convert %arg1 : (tensor<24xf32>) -> tensor<24xui64>
    %4 = stablehlo.convert %arg0 : (tensor<6x5xf32>) -> tensor<6x5xf64>
    %cst = stablehlo.constant dense<3.000000e+00> : tensor<f64>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<6x5xf64>
    %6 = stablehlo.multiply %4, %5 : tensor<6x5xf64>
    %7 = stablehlo.tanh %6 : tensor<6x5xf64>
    %8 = chlo.erf_inv %7 : tensor<6x5xf64> -> tensor<6x5xf64>
    return %2, %3, %8 : tensor<18xui64>, tensor<24xui64>, tensor<6x5xf64>
  }
  func.func private @remainder(%arg0: tensor<18xui64>, %arg1: tensor<18xui64>) -> tensor<18xui64> {
    %c = stablehlo.constant dense<0> : tensor<ui64>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<ui64>) -> tensor<18xui64>
    %1 = stablehlo.compare EQ, %arg1, %0, UNSIGNED : (tensor<18xui64>, tensor<18xui64>) -> tensor<18xi1>
    %c_0 = stablehlo.constant dense<1> : tensor<ui64>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<ui64>) -> tensor<18xui64>
    %3 = call @_where(%1, %2, %arg1) : (tensor<18xi1>, tensor<18xui64>, tensor<18xui64>) -> tensor<18xui64>
    %4 = stablehlo.remainder %arg0, %3 : tensor<18xui64>
    %c_1 = stablehlo.constant dense<0> : tensor<ui64>
    %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<ui64>) -> tensor<18xui64>
    %6 = stablehlo.compare NE, %4, %5, UNSIGNED : (tensor<18xui64>, tensor<18xui64>) -> tensor<18xi1>
    %c_2 = stablehlo.constant dense<0> : tensor<ui64>
    %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<ui64>) -> tensor<18xui64>
    %8 = stablehlo.compare LT, %4, %7, UNSIGNED : (tensor<18xui64>, tensor<18xui64>) -> tensor<18xi1>
    %c_3 = stablehlo.constant dense<0> : tensor<ui64>
    %9 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<ui64>) -> tensor<18xui64>
    %10 = stablehlo.compare LT, %3, %9, UNSIGNED : (tensor<18xui64>, tensor<18xui64>) -> tensor<18xi1>
    %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<18xi1>, tensor<18xi1>) -> tensor<18xi1>
    %12 = stablehlo.and %11, %6 : tensor<18xi1>
    %13 = stablehlo.add %4, %3 : tensor<18xui64>
    %14 = stablehlo.select %12, %13, %4 : tensor<18xi1>, tensor<18xui64>
    return %14 : tensor<18xui64>
  }
  func.func private @_where(%arg0: tensor<18xi1>, %arg1: tensor<18xui64>, %arg2: tensor<18xui64>) -> tensor<18xui64> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<18xi1>, tensor<18xui64>
    return %0 : tensor<18xui64>
  }
}
