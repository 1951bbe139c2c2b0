module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xbf16>, %arg1: tensor<24xf32>, %arg2: tensor<18xui32>, %arg3: tensor<18xui32>) -> (tensor<18xui32> {jax.result_info = "result[0]"}, tensor<18xi1> {jax.result_info = "result[1]"}, tensor<18xui32> {jax.result_info = "result[2]"}, tensor<18xf32> {jax.result_info = "result[3]"}, tensor<18xui16> {jax.result_info = "result[4]"}, tensor<24xui32> {jax.result_info = "result[5]"}, tensor<ui32> {jax.result_info = "result[6]"}, tensor<3xui32> {jax.result_info = "result[7]"}, tensor<3xi32> {jax.result_info = "result[8]"}, tensor<18x4xui8> {jax.result_info = "result[9]"}, tensor<9xi32> {jax.result_info = "result[10]"}, tensor<6x5xui16> {jax.result_info = "result[11]"}) {
    %0 = call @floor_divide(%arg2, %arg3) : (tensor<18xui32>, tensor<18xui32>) -> tensor<18xui32>
    %1 = stablehlo.compare LT, %arg2, %arg3, UNSIGNED : (tensor<18xui32>, tensor<18xui32>) -> tensor<18xi1>
    %2 = stablehlo.maximum %arg2, %arg3 : tensor<18xui32>
    %3 = stablehlo.minimum %arg2, %arg3 : tensor<18xui32>
    %4 = stablehlo.subtract %2, %3 : tensor<18xui32>
    %5 = stablehlo.convert %arg2 : (tensor<18xui32>) -> tensor<18xf32>
    %6 = stablehlo.convert %arg2 : (tensor<18xui32>) -> tensor<18xui16>
    %7 = stablehlo.convert %arg3 : (tensor<18xui32>) -> tensor<18xui16>
    %8 = call @floor_divide_0(%6, %7) : (tensor<18xui16>, tensor<18xui16>) -> tensor<18xui16>
    %9 = stablehlo.convert %arg1 : (tensor<24xf32>) -> tensor<24xui32>
    %c = stablehlo.constant dense<0> : tensor<ui32>
    %10 = stablehlo.reduce(%arg2 init: %c) applies stablehlo.maximum across dimensions = [0] : (tensor<18xui32>, tensor<ui32>) -> tensor<ui32>
    %c_0 = stablehlo.constant dense<4294967295> : tensor<ui32>
    %11 = stablehlo.reduce(%arg2 init: %c_0) applies stablehlo.minimum across dimensions = [0] : (tensor<18xui32>, tensor<ui32>) -> tensor<ui32>
    %12 = stablehlo.subtract %10, %11 : tensor<ui32>
    %values, %indices = chlo.top_k(%arg2, k = 3) : tensor<18xui32> -> (tensor<3xui32>, tensor<3xi32>)
    %13 = stablehlo.bitcast_convert %arg2 : (tensor<18xui32>) -> tensor<18x4xui8>
    %14 = stablehlo.reshape %arg2 : (tensor<18xui32>) -> tensor<9x2xui32>
    %15 = stablehlo.convert %14 : (tensor<9x2xui32>) -> tensor<9x2xui16>
    %16 = stablehlo.bitcast_convert %15 : (tensor<9x2xui16>) -> tensor<9xi32>
    %17 = stablehlo.bitcast_convert %arg0 : (tensor<6x5xbf16>) -> tensor<6x5xui16>
    return %0, %1, %4, %5, %8, %9, %12, %values, %indices, %13, %16, %17 : tensor<18xui32>, tensor<18xi1>, tensor<18xui32>, tensor<18xf32>, tensor<18xui16>, tensor<24xui32>, tensor<ui32>, tensor<3xui32>, tensor<3xi32>, tensor<18x4xui8>, tensor<9xi32>, tensor<6x5xui16>
  }
  func.func private @floor_divide(%arg0: tensor<18xui32>, %arg1: tensor<18xui32>) -> tensor<18xui32> {
    %0 = stablehlo.divide %arg0, %arg1 : tensor<18xui32>
    return %0 : tensor<18xui32>
  }
  func.func private @floor_divide_0(%arg0: tensor<18xui16>, %arg1: tensor<18xui16>) -> tensor<18xui16> {
    %0 = stablehlo.divide %arg0, %arg1 : tensor<18xui16>
    return %0 : tensor<18xui16>
  }
}
