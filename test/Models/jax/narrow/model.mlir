module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<5x7xf32>, %arg1: tensor<6x5xbf16>, %arg2: tensor<24xf32>, %arg3: tensor<18xi32>) -> (tensor<24xf32> {jax.result_info = "result[0]"}, tensor<24xf32> {jax.result_info = "result[1]"}, tensor<18xi32> {jax.result_info = "result[2]"}, tensor<6x7xf32> {jax.result_info = "result[3]"}) {
    %0 = stablehlo.convert %arg2 : (tensor<24xf32>) -> tensor<24xf8E5M2>
    %1 = stablehlo.convert %0 : (tensor<24xf8E5M2>) -> tensor<24xf32>
    %2 = stablehlo.convert %arg2 : (tensor<24xf32>) -> tensor<24xf8E4M3FN>
    %3 = stablehlo.convert %2 : (tensor<24xf8E4M3FN>) -> tensor<24xf32>
    %4 = stablehlo.convert %arg3 : (tensor<18xi32>) -> tensor<18xi4>
    %5 = stablehlo.convert %4 : (tensor<18xi4>) -> tensor<18xi32>
    %6 = stablehlo.convert %arg0 : (tensor<5x7xf32>) -> tensor<5x7xbf16>
    %7 = stablehlo.dot_general %arg1, %6, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x5xbf16>, tensor<5x7xbf16>) -> tensor<6x7xf32>
    return %1, %3, %5, %7 : tensor<24xf32>, tensor<24xf32>, tensor<18xi32>, tensor<6x7xf32>
  }
}
