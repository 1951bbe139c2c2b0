module @jit_both attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<7x3x2x2xf32>, %arg1: tensor<4x2x2xf32>, %arg2: tensor<4x2x2xf32>) -> (tensor<7x3x2x2xf32> {jax.result_info = "result[0]"}, tensor<7x3x2x2xf32> {jax.result_info = "result[1]"}, tensor<4x2x2xf32> {jax.result_info = "result[2]"}, tensor<4x2x2xf32> {jax.result_info = "result[3]"}) {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1, 2, 3] : (tensor<4x2x2xf32>) -> tensor<7x4x2x2xf32>
    %1 = stablehlo.broadcast_in_dim %arg2, dims = [1, 2, 3] : (tensor<4x2x2xf32>) -> tensor<7x4x2x2xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %2 = stablehlo.sqrt %cst : tensor<f32>
    %3 = stablehlo.convert %2 : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<f32>) -> tensor<7x3x2x2xf32>
    %5 = stablehlo.divide %arg0, %4 : tensor<7x3x2x2xf32>
    %6 = stablehlo.dot_general %5, %0, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<7x3x2x2xf32>, tensor<7x4x2x2xf32>) -> tensor<7x2x3x4xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %7 = stablehlo.reduce(%6 init: %cst_0) applies stablehlo.maximum across dimensions = [3] : (tensor<7x2x3x4xf32>, tensor<f32>) -> tensor<7x2x3xf32>
    %8 = stablehlo.reshape %7 : (tensor<7x2x3xf32>) -> tensor<7x2x3x1xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2, 3] : (tensor<7x2x3x1xf32>) -> tensor<7x2x3x4xf32>
    %10 = stablehlo.compare EQ, %6, %9, FLOAT : (tensor<7x2x3x4xf32>, tensor<7x2x3x4xf32>) -> tensor<7x2x3x4xi1>
    %11 = stablehlo.convert %10 : (tensor<7x2x3x4xi1>) -> tensor<7x2x3x4xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %12 = stablehlo.reduce(%11 init: %cst_1) applies stablehlo.add across dimensions = [3] : (tensor<7x2x3x4xf32>, tensor<f32>) -> tensor<7x2x3xf32>
    %cst_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<7x2x3xf32>
    %14 = stablehlo.maximum %13, %7 : tensor<7x2x3xf32>
    %15 = stablehlo.compare EQ, %7, %14, FLOAT : (tensor<7x2x3xf32>, tensor<7x2x3xf32>) -> tensor<7x2x3xi1>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<7x2x3xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<7x2x3xf32>
    %18 = stablehlo.select %15, %16, %17 : tensor<7x2x3xi1>, tensor<7x2x3xf32>
    %cst_5 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %19 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<7x2x3xf32>
    %20 = stablehlo.compare EQ, %19, %14, FLOAT : (tensor<7x2x3xf32>, tensor<7x2x3xf32>) -> tensor<7x2x3xi1>
    %cst_6 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %21 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<7x2x3xf32>
    %cst_7 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<7x2x3xf32>
    %23 = stablehlo.select %20, %21, %22 : tensor<7x2x3xi1>, tensor<7x2x3xf32>
    %24 = stablehlo.divide %18, %23 : tensor<7x2x3xf32>
    %25 = stablehlo.broadcast_in_dim %14, dims = [0, 1, 2] : (tensor<7x2x3xf32>) -> tensor<7x2x3x1xf32>
    %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1, 2, 3] : (tensor<7x2x3x1xf32>) -> tensor<7x2x3x4xf32>
    %27 = stablehlo.subtract %6, %26 : tensor<7x2x3x4xf32>
    %28 = stablehlo.exponential %27 : tensor<7x2x3x4xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %29 = stablehlo.reduce(%28 init: %cst_8) applies stablehlo.add across dimensions = [3] : (tensor<7x2x3x4xf32>, tensor<f32>) -> tensor<7x2x3xf32>
    %30 = stablehlo.broadcast_in_dim %29, dims = [0, 1, 2] : (tensor<7x2x3xf32>) -> tensor<7x2x3x1xf32>
    %31 = stablehlo.broadcast_in_dim %30, dims = [0, 1, 2, 3] : (tensor<7x2x3x1xf32>) -> tensor<7x2x3x4xf32>
    %32 = stablehlo.divide %28, %31 : tensor<7x2x3x4xf32>
    %33 = stablehlo.multiply %30, %30 : tensor<7x2x3x1xf32>
    %cst_9 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<7x2x3x1xf32>
    %35 = stablehlo.divide %34, %33 : tensor<7x2x3x1xf32>
    %36 = stablehlo.dot_general %1, %32, batching_dims = [0, 2] x [0, 1], contracting_dims = [1] x [3], precision = [DEFAULT, DEFAULT] : (tensor<7x4x2x2xf32>, tensor<7x2x3x4xf32>) -> tensor<7x2x2x3xf32>
    %37 = stablehlo.transpose %36, dims = [0, 3, 1, 2] : (tensor<7x2x2x3xf32>) -> tensor<7x3x2x2xf32>
    %38 = stablehlo.cosine %37 : tensor<7x3x2x2xf32>
    %39 = stablehlo.transpose %38, dims = [0, 2, 3, 1] : (tensor<7x3x2x2xf32>) -> tensor<7x2x2x3xf32>
    %40 = stablehlo.dot_general %39, %1, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [3], precision = [DEFAULT, DEFAULT] : (tensor<7x2x2x3xf32>, tensor<7x4x2x2xf32>) -> tensor<7x2x3x4xf32>
    %41 = stablehlo.dot_general %39, %32, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<7x2x2x3xf32>, tensor<7x2x3x4xf32>) -> tensor<7x2x2x4xf32>
    %42 = stablehlo.transpose %41, dims = [0, 3, 1, 2] : (tensor<7x2x2x4xf32>) -> tensor<7x4x2x2xf32>
    %43 = stablehlo.broadcast_in_dim %35, dims = [0, 1, 2, 3] : (tensor<7x2x3x1xf32>) -> tensor<7x2x3x4xf32>
    %44 = stablehlo.multiply %40, %43 : tensor<7x2x3x4xf32>
    %45 = stablehlo.multiply %44, %28 : tensor<7x2x3x4xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %46 = stablehlo.reduce(%45 init: %cst_10) applies stablehlo.add across dimensions = [3] : (tensor<7x2x3x4xf32>, tensor<f32>) -> tensor<7x2x3xf32>
    %47 = stablehlo.reshape %46 : (tensor<7x2x3xf32>) -> tensor<7x2x3x1xf32>
    %48 = stablehlo.negate %47 : tensor<7x2x3x1xf32>
    %49 = stablehlo.broadcast_in_dim %30, dims = [0, 1, 2, 3] : (tensor<7x2x3x1xf32>) -> tensor<7x2x3x4xf32>
    %50 = stablehlo.divide %40, %49 : tensor<7x2x3x4xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %51 = stablehlo.reduce(%48 init: %cst_11) applies stablehlo.add across dimensions = [3] : (tensor<7x2x3x1xf32>, tensor<f32>) -> tensor<7x2x3xf32>
    %52 = stablehlo.broadcast_in_dim %51, dims = [0, 1, 2] : (tensor<7x2x3xf32>) -> tensor<7x2x3x4xf32>
    %53 = stablehlo.add %50, %52 : tensor<7x2x3x4xf32>
    %54 = stablehlo.multiply %53, %28 : tensor<7x2x3x4xf32>
    %55 = stablehlo.dot_general %54, %5, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<7x2x3x4xf32>, tensor<7x3x2x2xf32>) -> tensor<7x2x4x2xf32>
    %56 = stablehlo.transpose %55, dims = [0, 2, 1, 3] : (tensor<7x2x4x2xf32>) -> tensor<7x4x2x2xf32>
    %57 = stablehlo.dot_general %54, %0, batching_dims = [0, 1] x [0, 2], contracting_dims = [3] x [1], precision = [DEFAULT, DEFAULT] : (tensor<7x2x3x4xf32>, tensor<7x4x2x2xf32>) -> tensor<7x2x3x2xf32>
    %58 = stablehlo.transpose %57, dims = [0, 2, 1, 3] : (tensor<7x2x3x2xf32>) -> tensor<7x3x2x2xf32>
    %59 = stablehlo.broadcast_in_dim %3, dims = [] : (tensor<f32>) -> tensor<7x3x2x2xf32>
    %60 = stablehlo.divide %58, %59 : tensor<7x3x2x2xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %61 = stablehlo.reduce(%42 init: %cst_12) applies stablehlo.add across dimensions = [0] : (tensor<7x4x2x2xf32>, tensor<f32>) -> tensor<4x2x2xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %62 = stablehlo.reduce(%56 init: %cst_13) applies stablehlo.add across dimensions = [0] : (tensor<7x4x2x2xf32>, tensor<f32>) -> tensor<4x2x2xf32>
    return %37, %60, %62, %61 : tensor<7x3x2x2xf32>, tensor<7x3x2x2xf32>, tensor<4x2x2xf32>, tensor<4x2x2xf32>
  }
}
