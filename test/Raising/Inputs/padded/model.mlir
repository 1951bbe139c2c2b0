module @jit_both attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x5x4x2xf32>, %arg1: tensor<2x5x4x2xf32>, %arg2: tensor<2x5x4x2xf32>, %arg3: tensor<2x5xi1>) -> (tensor<2x5x4x2xf32> {jax.result_info = "result[0]"}, tensor<2x5x4x2xf32> {jax.result_info = "result[1]"}, tensor<2x5x4x2xf32> {jax.result_info = "result[2]"}, tensor<2x5x4x2xf32> {jax.result_info = "result[3]"}) {
    %0 = stablehlo.iota dim = 0 : tensor<5xi32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<5xi32>) -> tensor<2x5xi32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<2x5xi32>) -> tensor<2x5x1xi32>
    %3 = stablehlo.broadcast_in_dim %1, dims = [0, 2] : (tensor<2x5xi32>) -> tensor<2x1x5xi32>
    %4 = stablehlo.broadcast_in_dim %2, dims = [0, 1, 2] : (tensor<2x5x1xi32>) -> tensor<2x5x5xi32>
    %5 = stablehlo.broadcast_in_dim %3, dims = [0, 1, 2] : (tensor<2x1x5xi32>) -> tensor<2x5x5xi32>
    %6 = stablehlo.compare GE, %4, %5, SIGNED : (tensor<2x5x5xi32>, tensor<2x5x5xi32>) -> tensor<2x5x5xi1>
    %7 = stablehlo.broadcast_in_dim %6, dims = [0, 2, 3] : (tensor<2x5x5xi1>) -> tensor<2x1x5x5xi1>
    %8 = stablehlo.convert %7 : (tensor<2x1x5x5xi1>) -> tensor<2x1x5x5xf32>
    %9 = stablehlo.broadcast_in_dim %arg3, dims = [0, 1] : (tensor<2x5xi1>) -> tensor<2x5x1xi1>
    %10 = stablehlo.broadcast_in_dim %arg3, dims = [0, 2] : (tensor<2x5xi1>) -> tensor<2x1x5xi1>
    %11 = stablehlo.broadcast_in_dim %9, dims = [0, 1, 2] : (tensor<2x5x1xi1>) -> tensor<2x5x5xi1>
    %12 = stablehlo.broadcast_in_dim %10, dims = [0, 1, 2] : (tensor<2x1x5xi1>) -> tensor<2x5x5xi1>
    %13 = stablehlo.and %11, %12 : tensor<2x5x5xi1>
    %14 = stablehlo.broadcast_in_dim %13, dims = [0, 2, 3] : (tensor<2x5x5xi1>) -> tensor<2x1x5x5xi1>
    %15 = stablehlo.convert %14 : (tensor<2x1x5x5xi1>) -> tensor<2x1x5x5xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x1x5x5xf32>
    %17 = stablehlo.compare NE, %8, %16, FLOAT : (tensor<2x1x5x5xf32>, tensor<2x1x5x5xf32>) -> tensor<2x1x5x5xi1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %18 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x1x5x5xf32>
    %19 = stablehlo.compare NE, %15, %18, FLOAT : (tensor<2x1x5x5xf32>, tensor<2x1x5x5xf32>) -> tensor<2x1x5x5xi1>
    %20 = stablehlo.and %17, %19 : tensor<2x1x5x5xi1>
    %21 = stablehlo.convert %20 : (tensor<2x1x5x5xi1>) -> tensor<2x1x5x5xf32>
    %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %22 = stablehlo.sqrt %cst_1 : tensor<f32>
    %23 = stablehlo.convert %22 : tensor<f32>
    %24 = stablehlo.broadcast_in_dim %23, dims = [] : (tensor<f32>) -> tensor<2x5x4x2xf32>
    %25 = stablehlo.divide %arg0, %24 : tensor<2x5x4x2xf32>
    %26 = stablehlo.dot_general %25, %arg1, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x5x4x2xf32>, tensor<2x5x4x2xf32>) -> tensor<2x4x5x5xf32>
    %cst_2 = stablehlo.constant dense<-3.40282347E+38> : tensor<f32>
    %27:3 = call @_where(%21, %26, %cst_2) : (tensor<2x1x5x5xf32>, tensor<2x4x5x5xf32>, tensor<f32>) -> (tensor<2x4x5x5xf32>, tensor<2x4x5x5xi1>, tensor<2x4x5x5xf32>)
    %cst_3 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %28 = stablehlo.reduce(%27#0 init: %cst_3) applies stablehlo.maximum across dimensions = [3] : (tensor<2x4x5x5xf32>, tensor<f32>) -> tensor<2x4x5xf32>
    %29 = stablehlo.reshape %28 : (tensor<2x4x5xf32>) -> tensor<2x4x5x1xf32>
    %30 = stablehlo.broadcast_in_dim %29, dims = [0, 1, 2, 3] : (tensor<2x4x5x1xf32>) -> tensor<2x4x5x5xf32>
    %31 = stablehlo.compare EQ, %27#0, %30, FLOAT : (tensor<2x4x5x5xf32>, tensor<2x4x5x5xf32>) -> tensor<2x4x5x5xi1>
    %32 = stablehlo.convert %31 : (tensor<2x4x5x5xi1>) -> tensor<2x4x5x5xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %33 = stablehlo.reduce(%32 init: %cst_4) applies stablehlo.add across dimensions = [3] : (tensor<2x4x5x5xf32>, tensor<f32>) -> tensor<2x4x5xf32>
    %cst_5 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %34 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<2x4x5xf32>
    %35 = stablehlo.maximum %34, %28 : tensor<2x4x5xf32>
    %36 = stablehlo.compare EQ, %28, %35, FLOAT : (tensor<2x4x5xf32>, tensor<2x4x5xf32>) -> tensor<2x4x5xi1>
    %cst_6 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %37 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<2x4x5xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<2x4x5xf32>
    %39 = stablehlo.select %36, %37, %38 : tensor<2x4x5xi1>, tensor<2x4x5xf32>
    %cst_8 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %40 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<2x4x5xf32>
    %41 = stablehlo.compare EQ, %40, %35, FLOAT : (tensor<2x4x5xf32>, tensor<2x4x5xf32>) -> tensor<2x4x5xi1>
    %cst_9 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %42 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<2x4x5xf32>
    %cst_10 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %43 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<2x4x5xf32>
    %44 = stablehlo.select %41, %42, %43 : tensor<2x4x5xi1>, tensor<2x4x5xf32>
    %45 = stablehlo.divide %39, %44 : tensor<2x4x5xf32>
    %46 = stablehlo.broadcast_in_dim %35, dims = [0, 1, 2] : (tensor<2x4x5xf32>) -> tensor<2x4x5x1xf32>
    %47 = stablehlo.broadcast_in_dim %46, dims = [0, 1, 2, 3] : (tensor<2x4x5x1xf32>) -> tensor<2x4x5x5xf32>
    %48 = stablehlo.subtract %27#0, %47 : tensor<2x4x5x5xf32>
    %49 = stablehlo.exponential %48 : tensor<2x4x5x5xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %50 = stablehlo.reduce(%49 init: %cst_11) applies stablehlo.add across dimensions = [3] : (tensor<2x4x5x5xf32>, tensor<f32>) -> tensor<2x4x5xf32>
    %51 = stablehlo.broadcast_in_dim %50, dims = [0, 1, 2] : (tensor<2x4x5xf32>) -> tensor<2x4x5x1xf32>
    %52 = stablehlo.broadcast_in_dim %51, dims = [0, 1, 2, 3] : (tensor<2x4x5x1xf32>) -> tensor<2x4x5x5xf32>
    %53 = stablehlo.divide %49, %52 : tensor<2x4x5x5xf32>
    %54 = stablehlo.multiply %51, %51 : tensor<2x4x5x1xf32>
    %cst_12 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %55 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<2x4x5x1xf32>
    %56 = stablehlo.divide %55, %54 : tensor<2x4x5x1xf32>
    %57 = stablehlo.dot_general %arg2, %53, batching_dims = [0, 2] x [0, 1], contracting_dims = [1] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x5x4x2xf32>, tensor<2x4x5x5xf32>) -> tensor<2x4x2x5xf32>
    %58 = stablehlo.transpose %57, dims = [0, 3, 1, 2] : (tensor<2x4x2x5xf32>) -> tensor<2x5x4x2xf32>
    %59 = stablehlo.cosine %58 : tensor<2x5x4x2xf32>
    %60 = stablehlo.transpose %59, dims = [0, 2, 3, 1] : (tensor<2x5x4x2xf32>) -> tensor<2x4x2x5xf32>
    %61 = stablehlo.dot_general %60, %arg2, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x4x2x5xf32>, tensor<2x5x4x2xf32>) -> tensor<2x4x5x5xf32>
    %62 = stablehlo.dot_general %60, %53, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [DEFAULT, DEFAULT] : (tensor<2x4x2x5xf32>, tensor<2x4x5x5xf32>) -> tensor<2x4x2x5xf32>
    %63 = stablehlo.transpose %62, dims = [0, 3, 1, 2] : (tensor<2x4x2x5xf32>) -> tensor<2x5x4x2xf32>
    %64 = stablehlo.broadcast_in_dim %56, dims = [0, 1, 2, 3] : (tensor<2x4x5x1xf32>) -> tensor<2x4x5x5xf32>
    %65 = stablehlo.multiply %61, %64 : tensor<2x4x5x5xf32>
    %66 = stablehlo.multiply %65, %49 : tensor<2x4x5x5xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %67 = stablehlo.reduce(%66 init: %cst_13) applies stablehlo.add across dimensions = [3] : (tensor<2x4x5x5xf32>, tensor<f32>) -> tensor<2x4x5xf32>
    %68 = stablehlo.reshape %67 : (tensor<2x4x5xf32>) -> tensor<2x4x5x1xf32>
    %69 = stablehlo.negate %68 : tensor<2x4x5x1xf32>
    %70 = stablehlo.broadcast_in_dim %51, dims = [0, 1, 2, 3] : (tensor<2x4x5x1xf32>) -> tensor<2x4x5x5xf32>
    %71 = stablehlo.divide %61, %70 : tensor<2x4x5x5xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %72 = stablehlo.reduce(%69 init: %cst_14) applies stablehlo.add across dimensions = [3] : (tensor<2x4x5x1xf32>, tensor<f32>) -> tensor<2x4x5xf32>
    %73 = stablehlo.broadcast_in_dim %72, dims = [0, 1, 2] : (tensor<2x4x5xf32>) -> tensor<2x4x5x5xf32>
    %74 = stablehlo.add %71, %73 : tensor<2x4x5x5xf32>
    %75 = stablehlo.multiply %74, %49 : tensor<2x4x5x5xf32>
    %76 = call @_where_0(%27#1, %27#2, %75) : (tensor<2x4x5x5xi1>, tensor<2x4x5x5xf32>, tensor<2x4x5x5xf32>) -> tensor<2x4x5x5xf32>
    %77 = stablehlo.dot_general %76, %25, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x4x5x5xf32>, tensor<2x5x4x2xf32>) -> tensor<2x4x5x2xf32>
    %78 = stablehlo.transpose %77, dims = [0, 2, 1, 3] : (tensor<2x4x5x2xf32>) -> tensor<2x5x4x2xf32>
    %79 = stablehlo.dot_general %76, %arg1, batching_dims = [0, 1] x [0, 2], contracting_dims = [3] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x4x5x5xf32>, tensor<2x5x4x2xf32>) -> tensor<2x4x5x2xf32>
    %80 = stablehlo.transpose %79, dims = [0, 2, 1, 3] : (tensor<2x4x5x2xf32>) -> tensor<2x5x4x2xf32>
    %81 = stablehlo.broadcast_in_dim %23, dims = [] : (tensor<f32>) -> tensor<2x5x4x2xf32>
    %82 = stablehlo.divide %80, %81 : tensor<2x5x4x2xf32>
    return %58, %82, %78, %63 : tensor<2x5x4x2xf32>, tensor<2x5x4x2xf32>, tensor<2x5x4x2xf32>, tensor<2x5x4x2xf32>
  }
  func.func private @_where(%arg0: tensor<2x1x5x5xf32>, %arg1: tensor<2x4x5x5xf32>, %arg2: tensor<f32>) -> (tensor<2x4x5x5xf32>, tensor<2x4x5x5xi1>, tensor<2x4x5x5xf32>) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x1x5x5xf32>
    %1 = stablehlo.compare NE, %arg0, %0, FLOAT : (tensor<2x1x5x5xf32>, tensor<2x1x5x5xf32>) -> tensor<2x1x5x5xi1>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1, 2, 3] : (tensor<2x1x5x5xi1>) -> tensor<2x4x5x5xi1>
    %3 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<f32>) -> tensor<2x4x5x5xf32>
    %4 = stablehlo.select %2, %arg1, %3 : tensor<2x4x5x5xi1>, tensor<2x4x5x5xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<2x4x5x5xf32>
    return %4, %2, %5 : tensor<2x4x5x5xf32>, tensor<2x4x5x5xi1>, tensor<2x4x5x5xf32>
  }
  func.func private @_where_0(%arg0: tensor<2x4x5x5xi1>, %arg1: tensor<2x4x5x5xf32>, %arg2: tensor<2x4x5x5xf32>) -> tensor<2x4x5x5xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x4x5x5xf32>
    %1 = stablehlo.select %arg0, %arg2, %0 : tensor<2x4x5x5xi1>, tensor<2x4x5x5xf32>
    return %1 : tensor<2x4x5x5xf32>
  }
}
