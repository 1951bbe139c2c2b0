module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<24xf32>, %arg1: tensor<18xi32>, %arg2: tensor<18xi32>) -> (tensor<18xi32> {jax.result_info = "result[0]"}, tensor<18xi32> {jax.result_info = "result[1]"}, tensor<18xi32> {jax.result_info = "result[2]"}, tensor<18xi32> {jax.result_info = "result[3]"}, tensor<18xi32> {jax.result_info = "result[4]"}, tensor<18xi32> {jax.result_info = "result[5]"}, tensor<18xi16> {jax.result_info = "result[6]"}, tensor<24xi32> {jax.result_info = "result[7]"}, tensor<24xi8> {jax.result_info = "result[8]"}) {
    %0 = stablehlo.divide %arg1, %arg2 : tensor<18xi32>
    %1 = stablehlo.remainder %arg1, %arg2 : tensor<18xi32>
    %2 = stablehlo.shift_left %arg1, %arg2 : tensor<18xi32>
    %3 = stablehlo.shift_right_arithmetic %arg1, %arg2 : tensor<18xi32>
    %4 = stablehlo.shift_right_logical %arg1, %arg2 : tensor<18xi32>
    %5 = stablehlo.popcnt %arg1 : tensor<18xi32>
    %6 = stablehlo.convert %arg1 : (tensor<18xi32>) -> tensor<18xi16>
    %7 = stablehlo.count_leading_zeros %6 : tensor<18xi16>
    %8 = stablehlo.convert %arg0 : (tensor<24xf32>) -> tensor<24xi32>
    %9 = stablehlo.convert %arg0 : (tensor<24xf32>) -> tensor<24xi8>
    return %0, %1, %2, %3, %4, %5, %7, %8, %9 : tensor<18xi32>, tensor<18xi32>, tensor<18xi32>, tensor<18xi32>, tensor<18xi32>, tensor<18xi32>, tensor<18xi16>, tensor<24xi32>, tensor<24xi8>
  }
}
