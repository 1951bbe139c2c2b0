module @jit_both attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x5x4x2xf32>, %arg1: tensor<2x5x2x2xf32>, %arg2: tensor<2x5x2x2xf32>) -> (tensor<2x5x4x2xf32> {jax.result_info = "result[0]"}, tensor<2x5x4x2xf32> {jax.result_info = "result[1]"}, tensor<2x5x2x2xf32> {jax.result_info = "result[2]"}, tensor<2x5x2x2xf32> {jax.result_info = "result[3]"}) {
    %c = stablehlo.constant dense<[0, 1, 2, 3, 4]> : tensor<5xi32>
    %c_0 = stablehlo.constant dense<[0, 1, 2, 3, 4]> : tensor<5xi32>
    %0 = stablehlo.reshape %arg0 : (tensor<2x5x4x2xf32>) -> tensor<2x5x2x2x2xf32>
    %1 = stablehlo.dot_general %0, %arg1, batching_dims = [0, 2] x [0, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x5x2x2x2xf32>, tensor<2x5x2x2xf32>) -> tensor<2x2x5x2x5xf32>
    %cst = stablehlo.constant dense<0.707106769> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x2x5x2x5xf32>
    %3 = stablehlo.multiply %1, %2 : tensor<2x2x5x2x5xf32>
    %c_1 = stablehlo.constant dense<true> : tensor<i1>
    %4 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i1>) -> tensor<2x2x5x5xi1>
    %c_2 = stablehlo.constant dense<true> : tensor<i1>
    %5 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i1>) -> tensor<5x5xi1>
    %6 = call @tril(%5) : (tensor<5x5xi1>) -> tensor<5x5xi1>
    %7 = stablehlo.broadcast_in_dim %6, dims = [2, 3] : (tensor<5x5xi1>) -> tensor<1x1x5x5xi1>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2, 3] : (tensor<1x1x5x5xi1>) -> tensor<2x2x5x5xi1>
    %9 = stablehlo.and %4, %8 : tensor<2x2x5x5xi1>
    %10 = stablehlo.broadcast_in_dim %c, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
    %11 = stablehlo.broadcast_in_dim %c_0, dims = [1] : (tensor<5xi32>) -> tensor<1x5xi32>
    %c_3 = stablehlo.constant dense<2> : tensor<i32>
    %12 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<1x5xi32>
    %13 = stablehlo.add %11, %12 : tensor<1x5xi32>
    %14 = stablehlo.broadcast_in_dim %10, dims = [0, 1] : (tensor<5x1xi32>) -> tensor<5x5xi32>
    %15 = stablehlo.broadcast_in_dim %13, dims = [0, 1] : (tensor<1x5xi32>) -> tensor<5x5xi32>
    %16 = stablehlo.compare LE, %14, %15, SIGNED : (tensor<5x5xi32>, tensor<5x5xi32>) -> tensor<5x5xi1>
    %17 = stablehlo.broadcast_in_dim %c, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
    %18 = stablehlo.broadcast_in_dim %c_0, dims = [1] : (tensor<5xi32>) -> tensor<1x5xi32>
    %c_4 = stablehlo.constant dense<0> : tensor<i32>
    %19 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<1x5xi32>
    %20 = stablehlo.subtract %18, %19 : tensor<1x5xi32>
    %21 = stablehlo.broadcast_in_dim %17, dims = [0, 1] : (tensor<5x1xi32>) -> tensor<5x5xi32>
    %22 = stablehlo.broadcast_in_dim %20, dims = [0, 1] : (tensor<1x5xi32>) -> tensor<5x5xi32>
    %23 = stablehlo.compare GE, %21, %22, SIGNED : (tensor<5x5xi32>, tensor<5x5xi32>) -> tensor<5x5xi1>
    %24 = stablehlo.and %23, %16 : tensor<5x5xi1>
    %25 = stablehlo.broadcast_in_dim %24, dims = [2, 3] : (tensor<5x5xi1>) -> tensor<1x1x5x5xi1>
    %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1, 2, 3] : (tensor<1x1x5x5xi1>) -> tensor<2x2x5x5xi1>
    %27 = stablehlo.and %9, %26 : tensor<2x2x5x5xi1>
    %cst_5 = stablehlo.constant dense<-2.38197633E+38> : tensor<f32>
    %28:3 = call @_where(%27, %3, %cst_5) : (tensor<2x2x5x5xi1>, tensor<2x2x5x2x5xf32>, tensor<f32>) -> (tensor<2x2x2x5x5xf32>, tensor<2x2x2x5x5xi1>, tensor<2x2x2x5x5xf32>)
    %cst_6 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %29 = stablehlo.reduce(%28#0 init: %cst_6) applies stablehlo.maximum across dimensions = [4] : (tensor<2x2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x2x5xf32>
    %30 = stablehlo.reshape %29 : (tensor<2x2x2x5xf32>) -> tensor<2x2x2x5x1xf32>
    %31 = stablehlo.broadcast_in_dim %30, dims = [0, 1, 2, 3, 4] : (tensor<2x2x2x5x1xf32>) -> tensor<2x2x2x5x5xf32>
    %32 = stablehlo.compare EQ, %28#0, %31, FLOAT : (tensor<2x2x2x5x5xf32>, tensor<2x2x2x5x5xf32>) -> tensor<2x2x2x5x5xi1>
    %33 = stablehlo.convert %32 : (tensor<2x2x2x5x5xi1>) -> tensor<2x2x2x5x5xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %34 = stablehlo.reduce(%33 init: %cst_7) applies stablehlo.add across dimensions = [4] : (tensor<2x2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x2x5xf32>
    %cst_8 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %35 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<2x2x2x5xf32>
    %36 = stablehlo.maximum %35, %29 : tensor<2x2x2x5xf32>
    %37 = stablehlo.compare EQ, %29, %36, FLOAT : (tensor<2x2x2x5xf32>, tensor<2x2x2x5xf32>) -> tensor<2x2x2x5xi1>
    %cst_9 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<2x2x2x5xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %39 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<2x2x2x5xf32>
    %40 = stablehlo.select %37, %38, %39 : tensor<2x2x2x5xi1>, tensor<2x2x2x5xf32>
    %cst_11 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %41 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<2x2x2x5xf32>
    %42 = stablehlo.compare EQ, %41, %36, FLOAT : (tensor<2x2x2x5xf32>, tensor<2x2x2x5xf32>) -> tensor<2x2x2x5xi1>
    %cst_12 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %43 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<2x2x2x5xf32>
    %cst_13 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %44 = stablehlo.broadcast_in_dim %cst_13, dims = [] : (tensor<f32>) -> tensor<2x2x2x5xf32>
    %45 = stablehlo.select %42, %43, %44 : tensor<2x2x2x5xi1>, tensor<2x2x2x5xf32>
    %46 = stablehlo.divide %40, %45 : tensor<2x2x2x5xf32>
    %47 = stablehlo.broadcast_in_dim %36, dims = [0, 1, 2, 3] : (tensor<2x2x2x5xf32>) -> tensor<2x2x2x5x1xf32>
    %48 = stablehlo.broadcast_in_dim %47, dims = [0, 1, 2, 3, 4] : (tensor<2x2x2x5x1xf32>) -> tensor<2x2x2x5x5xf32>
    %49 = stablehlo.subtract %28#0, %48 : tensor<2x2x2x5x5xf32>
    %50 = stablehlo.exponential %49 : tensor<2x2x2x5x5xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %51 = stablehlo.reduce(%50 init: %cst_14) applies stablehlo.add across dimensions = [4] : (tensor<2x2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x2x5xf32>
    %52 = stablehlo.broadcast_in_dim %51, dims = [0, 1, 2, 3] : (tensor<2x2x2x5xf32>) -> tensor<2x2x2x5x1xf32>
    %53 = stablehlo.broadcast_in_dim %52, dims = [0, 1, 2, 3, 4] : (tensor<2x2x2x5x1xf32>) -> tensor<2x2x2x5x5xf32>
    %54 = stablehlo.divide %50, %53 : tensor<2x2x2x5x5xf32>
    %55 = stablehlo.multiply %52, %52 : tensor<2x2x2x5x1xf32>
    %cst_15 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %56 = stablehlo.broadcast_in_dim %cst_15, dims = [] : (tensor<f32>) -> tensor<2x2x2x5x1xf32>
    %57 = stablehlo.divide %56, %55 : tensor<2x2x2x5x1xf32>
    %58 = stablehlo.dot_general %arg2, %54, batching_dims = [0, 2] x [1, 2], contracting_dims = [1] x [4], precision = [DEFAULT, DEFAULT] : (tensor<2x5x2x2xf32>, tensor<2x2x2x5x5xf32>) -> tensor<2x2x2x2x5xf32>
    %59 = stablehlo.transpose %58, dims = [3, 0, 4, 1, 2] : (tensor<2x2x2x2x5xf32>) -> tensor<2x2x5x2x2xf32>
    %60 = stablehlo.transpose %59, dims = [1, 2, 3, 0, 4] : (tensor<2x2x5x2x2xf32>) -> tensor<2x5x2x2x2xf32>
    %61 = stablehlo.reshape %60 : (tensor<2x5x2x2x2xf32>) -> tensor<2x5x4x2xf32>
    %62 = stablehlo.cosine %61 : tensor<2x5x4x2xf32>
    %63 = stablehlo.reshape %62 : (tensor<2x5x4x2xf32>) -> tensor<2x5x2x2x2xf32>
    %64 = stablehlo.transpose %63, dims = [3, 0, 1, 2, 4] : (tensor<2x5x2x2x2xf32>) -> tensor<2x2x5x2x2xf32>
    %65 = stablehlo.transpose %64, dims = [1, 3, 4, 0, 2] : (tensor<2x2x5x2x2xf32>) -> tensor<2x2x2x2x5xf32>
    %66 = stablehlo.dot_general %65, %arg2, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x2x2x2x5xf32>, tensor<2x5x2x2xf32>) -> tensor<2x2x2x5x5xf32>
    %67 = stablehlo.transpose %66, dims = [2, 0, 1, 3, 4] : (tensor<2x2x2x5x5xf32>) -> tensor<2x2x2x5x5xf32>
    %68 = stablehlo.dot_general %65, %54, batching_dims = [0, 1] x [1, 2], contracting_dims = [3, 4] x [0, 3], precision = [DEFAULT, DEFAULT] : (tensor<2x2x2x2x5xf32>, tensor<2x2x2x5x5xf32>) -> tensor<2x2x2x5xf32>
    %69 = stablehlo.transpose %68, dims = [0, 3, 1, 2] : (tensor<2x2x2x5xf32>) -> tensor<2x5x2x2xf32>
    %70 = stablehlo.broadcast_in_dim %57, dims = [0, 1, 2, 3, 4] : (tensor<2x2x2x5x1xf32>) -> tensor<2x2x2x5x5xf32>
    %71 = stablehlo.multiply %67, %70 : tensor<2x2x2x5x5xf32>
    %72 = stablehlo.multiply %71, %50 : tensor<2x2x2x5x5xf32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %73 = stablehlo.reduce(%72 init: %cst_16) applies stablehlo.add across dimensions = [4] : (tensor<2x2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x2x5xf32>
    %74 = stablehlo.reshape %73 : (tensor<2x2x2x5xf32>) -> tensor<2x2x2x5x1xf32>
    %75 = stablehlo.negate %74 : tensor<2x2x2x5x1xf32>
    %76 = stablehlo.broadcast_in_dim %52, dims = [0, 1, 2, 3, 4] : (tensor<2x2x2x5x1xf32>) -> tensor<2x2x2x5x5xf32>
    %77 = stablehlo.divide %67, %76 : tensor<2x2x2x5x5xf32>
    %cst_17 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %78 = stablehlo.reduce(%75 init: %cst_17) applies stablehlo.add across dimensions = [4] : (tensor<2x2x2x5x1xf32>, tensor<f32>) -> tensor<2x2x2x5xf32>
    %79 = stablehlo.broadcast_in_dim %78, dims = [0, 1, 2, 3] : (tensor<2x2x2x5xf32>) -> tensor<2x2x2x5x5xf32>
    %80 = stablehlo.add %77, %79 : tensor<2x2x2x5x5xf32>
    %81 = stablehlo.multiply %80, %50 : tensor<2x2x2x5x5xf32>
    %82 = call @_where_0(%28#1, %28#2, %81) : (tensor<2x2x2x5x5xi1>, tensor<2x2x2x5x5xf32>, tensor<2x2x2x5x5xf32>) -> tensor<2x2x5x2x5xf32>
    %cst_18 = stablehlo.constant dense<0.707106769> : tensor<f32>
    %83 = stablehlo.broadcast_in_dim %cst_18, dims = [] : (tensor<f32>) -> tensor<2x2x5x2x5xf32>
    %84 = stablehlo.multiply %82, %83 : tensor<2x2x5x2x5xf32>
    %85 = stablehlo.dot_general %84, %0, batching_dims = [0, 1] x [0, 2], contracting_dims = [2, 3] x [1, 3], precision = [DEFAULT, DEFAULT] : (tensor<2x2x5x2x5xf32>, tensor<2x5x2x2x2xf32>) -> tensor<2x2x5x2xf32>
    %86 = stablehlo.transpose %85, dims = [0, 2, 1, 3] : (tensor<2x2x5x2xf32>) -> tensor<2x5x2x2xf32>
    %87 = stablehlo.dot_general %84, %arg1, batching_dims = [0, 1] x [0, 2], contracting_dims = [4] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x2x5x2x5xf32>, tensor<2x5x2x2xf32>) -> tensor<2x2x5x2x2xf32>
    %88 = stablehlo.transpose %87, dims = [0, 2, 1, 3, 4] : (tensor<2x2x5x2x2xf32>) -> tensor<2x5x2x2x2xf32>
    %89 = stablehlo.reshape %88 : (tensor<2x5x2x2x2xf32>) -> tensor<2x5x4x2xf32>
    return %61, %89, %86, %69 : tensor<2x5x4x2xf32>, tensor<2x5x4x2xf32>, tensor<2x5x2x2xf32>, tensor<2x5x2x2xf32>
  }
  func.func private @tril(%arg0: tensor<5x5xi1>) -> tensor<5x5xi1> {
    %0 = stablehlo.iota dim = 0 : tensor<5x5xi32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<5x5xi32>
    %2 = stablehlo.add %0, %1 : tensor<5x5xi32>
    %3 = stablehlo.iota dim = 1 : tensor<5x5xi32>
    %4 = stablehlo.compare GE, %2, %3, SIGNED : (tensor<5x5xi32>, tensor<5x5xi32>) -> tensor<5x5xi1>
    %c_0 = stablehlo.constant dense<false> : tensor<i1>
    %5 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i1>) -> tensor<5x5xi1>
    %6 = stablehlo.select %4, %arg0, %5 : tensor<5x5xi1>, tensor<5x5xi1>
    return %6 : tensor<5x5xi1>
  }
  func.func private @_where(%arg0: tensor<2x2x5x5xi1>, %arg1: tensor<2x2x5x2x5xf32>, %arg2: tensor<f32>) -> (tensor<2x2x2x5x5xf32>, tensor<2x2x2x5x5xi1>, tensor<2x2x2x5x5xf32>) {
    %0 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<f32>) -> tensor<2x2x5x5xf32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [1, 2, 3, 4] : (tensor<2x2x5x5xi1>) -> tensor<2x2x2x5x5xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [1, 2, 3, 4] : (tensor<2x2x5x5xf32>) -> tensor<2x2x2x5x5xf32>
    %3 = stablehlo.transpose %arg1, dims = [3, 0, 1, 2, 4] : (tensor<2x2x5x2x5xf32>) -> tensor<2x2x2x5x5xf32>
    %4 = stablehlo.select %1, %3, %2 : tensor<2x2x2x5x5xi1>, tensor<2x2x2x5x5xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x2x2x5x5xf32>
    return %4, %1, %5 : tensor<2x2x2x5x5xf32>, tensor<2x2x2x5x5xi1>, tensor<2x2x2x5x5xf32>
  }
  func.func private @_where_0(%arg0: tensor<2x2x2x5x5xi1>, %arg1: tensor<2x2x2x5x5xf32>, %arg2: tensor<2x2x2x5x5xf32>) -> tensor<2x2x5x2x5xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x2x2x5x5xf32>
    %1 = stablehlo.select %arg0, %arg2, %0 : tensor<2x2x2x5x5xi1>, tensor<2x2x2x5x5xf32>
    %2 = stablehlo.transpose %1, dims = [1, 2, 3, 0, 4] : (tensor<2x2x2x5x5xf32>) -> tensor<2x2x5x2x5xf32>
    return %2 : tensor<2x2x5x2x5xf32>
  }
}
