module @jit_explicit attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["data"=2, "model"=2]> {stablehlo.mesh = {axes = [{name = "data", size = 2 : i64}, {name = "model", size = 2 : i64}]}}
  func.func public @main(%arg0: tensor<4x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}, %arg1: tensor<8x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"model"}]>}, %arg2: tensor<6x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {}]>}) -> (tensor<4x8xf32> {jax.result_info = "result", sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}) {
    %0 = stablehlo.multiply %arg0, %arg0 : tensor<4x8xf32>
    %1 = sdy.sharding_constraint %0 <@mesh, [{"data"}, {}]> : tensor<4x8xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.reduce(%1 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<4x8xf32>, tensor<f32>) -> tensor<4xf32>
    %3 = sdy.sharding_constraint %2 <@mesh, [{"data"}]> : tensor<4xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [0] : (tensor<4xf32>) -> tensor<4x1xf32>
    %5 = sdy.sharding_constraint %4 <@mesh, [{"data"}, {}]> : tensor<4x1xf32>
    %cst_0 = stablehlo.constant dense<8.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x1xf32>
    %7 = sdy.sharding_constraint %6 <@mesh, [{"data"}, {}]> : tensor<4x1xf32>
    %8 = stablehlo.divide %5, %7 : tensor<4x1xf32>
    %9 = sdy.sharding_constraint %8 <@mesh, [{"data"}, {}]> : tensor<4x1xf32>
    %cst_1 = stablehlo.constant dense<9.99999997E-7> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x1xf32>
    %11 = sdy.sharding_constraint %10 <@mesh, [{"data"}, {}]> : tensor<4x1xf32>
    %12 = stablehlo.add %9, %11 : tensor<4x1xf32>
    %13 = sdy.sharding_constraint %12 <@mesh, [{"data"}, {}]> : tensor<4x1xf32>
    %14 = stablehlo.rsqrt %13 : tensor<4x1xf32>
    %15 = sdy.sharding_constraint %14 <@mesh, [{"data"}, {}]> : tensor<4x1xf32>
    %16 = stablehlo.broadcast_in_dim %15, dims = [0, 1] : (tensor<4x1xf32>) -> tensor<4x8xf32>
    %17 = sdy.sharding_constraint %16 <@mesh, [{"data"}, {}]> : tensor<4x8xf32>
    %18 = stablehlo.multiply %arg0, %17 : tensor<4x8xf32>
    %19 = sdy.sharding_constraint %18 <@mesh, [{"data"}, {}]> : tensor<4x8xf32>
    %20 = stablehlo.dot_general %19, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x8xf32>, tensor<8x6xf32>) -> tensor<4x6xf32>
    %21 = sdy.sharding_constraint %20 <@mesh, [{"data"}, {"model"}]> : tensor<4x6xf32>
    %22 = stablehlo.tanh %21 : tensor<4x6xf32>
    %23 = sdy.sharding_constraint %22 <@mesh, [{"data"}, {"model"}]> : tensor<4x6xf32>
    %24 = stablehlo.dot_general %23, %arg2, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<4x6xf32>, tensor<6x8xf32>) -> tensor<4x8xf32>
    %25 = sdy.sharding_constraint %24 <@mesh, [{"data"}, {}]> : tensor<4x8xf32>
    return %25 : tensor<4x8xf32>
  }
}
