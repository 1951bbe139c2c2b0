module @jit__lambda attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4x4xf32>) -> (tensor<9x4xf32> {jax.result_info = "result"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.pad %arg0, %cst, low = [1, 0], high = [-1, 0], interior = [1, 0] : (tensor<4x4xf32>, tensor<f32>) -> tensor<7x4xf32>
    %1 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = stablehlo.slice %1 [1:4:2, 0:4] : (tensor<4x4xf32>) -> tensor<2x4xf32>
    %3 = stablehlo.reverse %2, dims = [0] : tensor<2x4xf32>
    %4 = stablehlo.concatenate %0, %3, dim = 0 : (tensor<7x4xf32>, tensor<2x4xf32>) -> tensor<9x4xf32>
    return %4 : tensor<9x4xf32>
  }
}
