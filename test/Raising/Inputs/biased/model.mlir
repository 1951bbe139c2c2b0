module @jit_both attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x5x4x2xf32>, %arg1: tensor<2x5x4x2xf32>, %arg2: tensor<2x5x4x2xf32>, %arg3: tensor<2x1x1x5xf32>) -> (tensor<2x5x4x2xf32> {jax.result_info = "result[0]"}, tensor<2x5x4x2xf32> {jax.result_info = "result[1]"}, tensor<2x5x4x2xf32> {jax.result_info = "result[2]"}, tensor<2x5x4x2xf32> {jax.result_info = "result[3]"}) {
    %0 = stablehlo.reshape %arg0 : (tensor<2x5x4x2xf32>) -> tensor<2x5x4x1x2xf32>
    %1 = stablehlo.broadcast_in_dim %arg3, dims = [0, 1, 3, 4] : (tensor<2x1x1x5xf32>) -> tensor<2x1x1x1x5xf32>
    %2 = stablehlo.dot_general %0, %arg1, batching_dims = [0, 2] x [0, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x5x4x1x2xf32>, tensor<2x5x4x2xf32>) -> tensor<2x4x5x1x5xf32>
    %cst = stablehlo.constant dense<0.707106769> : tensor<f32>
    %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x4x5x1x5xf32>
    %4 = stablehlo.multiply %2, %3 : tensor<2x4x5x1x5xf32>
    %5 = stablehlo.transpose %4, dims = [3, 0, 1, 2, 4] : (tensor<2x4x5x1x5xf32>) -> tensor<1x2x4x5x5xf32>
    %6 = stablehlo.transpose %1, dims = [2, 0, 1, 3, 4] : (tensor<2x1x1x1x5xf32>) -> tensor<1x2x1x1x5xf32>
    %7 = stablehlo.broadcast_in_dim %6, dims = [0, 1, 2, 3, 4] : (tensor<1x2x1x1x5xf32>) -> tensor<1x2x4x5x5xf32>
    %8 = stablehlo.add %5, %7 : tensor<1x2x4x5x5xf32>
    %c = stablehlo.constant dense<true> : tensor<i1>
    %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i1>) -> tensor<2x4x5x5xi1>
    %c_0 = stablehlo.constant dense<true> : tensor<i1>
    %10 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i1>) -> tensor<5x5xi1>
    %11 = call @tril(%10) : (tensor<5x5xi1>) -> tensor<5x5xi1>
    %12 = stablehlo.broadcast_in_dim %11, dims = [2, 3] : (tensor<5x5xi1>) -> tensor<1x1x5x5xi1>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1, 2, 3] : (tensor<1x1x5x5xi1>) -> tensor<2x4x5x5xi1>
    %14 = stablehlo.and %9, %13 : tensor<2x4x5x5xi1>
    %cst_1 = stablehlo.constant dense<-2.38197633E+38> : tensor<f32>
    %15:3 = call @_where(%14, %8, %cst_1) : (tensor<2x4x5x5xi1>, tensor<1x2x4x5x5xf32>, tensor<f32>) -> (tensor<1x2x4x5x5xf32>, tensor<1x2x4x5x5xi1>, tensor<1x2x4x5x5xf32>)
    %cst_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %16 = stablehlo.reduce(%15#0 init: %cst_2) applies stablehlo.maximum across dimensions = [4] : (tensor<1x2x4x5x5xf32>, tensor<f32>) -> tensor<1x2x4x5xf32>
    %17 = stablehlo.reshape %16 : (tensor<1x2x4x5xf32>) -> tensor<1x2x4x5x1xf32>
    %18 = stablehlo.broadcast_in_dim %17, dims = [0, 1, 2, 3, 4] : (tensor<1x2x4x5x1xf32>) -> tensor<1x2x4x5x5xf32>
    %19 = stablehlo.compare EQ, %15#0, %18, FLOAT : (tensor<1x2x4x5x5xf32>, tensor<1x2x4x5x5xf32>) -> tensor<1x2x4x5x5xi1>
    %20 = stablehlo.convert %19 : (tensor<1x2x4x5x5xi1>) -> tensor<1x2x4x5x5xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %21 = stablehlo.reduce(%20 init: %cst_3) applies stablehlo.add across dimensions = [4] : (tensor<1x2x4x5x5xf32>, tensor<f32>) -> tensor<1x2x4x5xf32>
    %cst_4 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %22 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<1x2x4x5xf32>
    %23 = stablehlo.maximum %22, %16 : tensor<1x2x4x5xf32>
    %24 = stablehlo.compare EQ, %16, %23, FLOAT : (tensor<1x2x4x5xf32>, tensor<1x2x4x5xf32>) -> tensor<1x2x4x5xi1>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %25 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<1x2x4x5xf32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %26 = stablehlo.broadcast_in_dim %cst_6, dims = [] : (tensor<f32>) -> tensor<1x2x4x5xf32>
    %27 = stablehlo.select %24, %25, %26 : tensor<1x2x4x5xi1>, tensor<1x2x4x5xf32>
    %cst_7 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %28 = stablehlo.broadcast_in_dim %cst_7, dims = [] : (tensor<f32>) -> tensor<1x2x4x5xf32>
    %29 = stablehlo.compare EQ, %28, %23, FLOAT : (tensor<1x2x4x5xf32>, tensor<1x2x4x5xf32>) -> tensor<1x2x4x5xi1>
    %cst_8 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %30 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<1x2x4x5xf32>
    %cst_9 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %31 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<1x2x4x5xf32>
    %32 = stablehlo.select %29, %30, %31 : tensor<1x2x4x5xi1>, tensor<1x2x4x5xf32>
    %33 = stablehlo.divide %27, %32 : tensor<1x2x4x5xf32>
    %34 = stablehlo.broadcast_in_dim %23, dims = [0, 1, 2, 3] : (tensor<1x2x4x5xf32>) -> tensor<1x2x4x5x1xf32>
    %35 = stablehlo.broadcast_in_dim %34, dims = [0, 1, 2, 3, 4] : (tensor<1x2x4x5x1xf32>) -> tensor<1x2x4x5x5xf32>
    %36 = stablehlo.subtract %15#0, %35 : tensor<1x2x4x5x5xf32>
    %37 = stablehlo.exponential %36 : tensor<1x2x4x5x5xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %38 = stablehlo.reduce(%37 init: %cst_10) applies stablehlo.add across dimensions = [4] : (tensor<1x2x4x5x5xf32>, tensor<f32>) -> tensor<1x2x4x5xf32>
    %39 = stablehlo.broadcast_in_dim %38, dims = [0, 1, 2, 3] : (tensor<1x2x4x5xf32>) -> tensor<1x2x4x5x1xf32>
    %40 = stablehlo.broadcast_in_dim %39, dims = [0, 1, 2, 3, 4] : (tensor<1x2x4x5x1xf32>) -> tensor<1x2x4x5x5xf32>
    %41 = stablehlo.divide %37, %40 : tensor<1x2x4x5x5xf32>
    %42 = stablehlo.multiply %39, %39 : tensor<1x2x4x5x1xf32>
    %cst_11 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %43 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<1x2x4x5x1xf32>
    %44 = stablehlo.divide %43, %42 : tensor<1x2x4x5x1xf32>
    %45 = stablehlo.dot_general %arg2, %41, batching_dims = [0, 2] x [1, 2], contracting_dims = [1] x [4], precision = [DEFAULT, DEFAULT] : (tensor<2x5x4x2xf32>, tensor<1x2x4x5x5xf32>) -> tensor<2x4x2x1x5xf32>
    %46 = stablehlo.transpose %45, dims = [3, 0, 4, 1, 2] : (tensor<2x4x2x1x5xf32>) -> tensor<1x2x5x4x2xf32>
    %47 = stablehlo.transpose %46, dims = [1, 2, 3, 0, 4] : (tensor<1x2x5x4x2xf32>) -> tensor<2x5x4x1x2xf32>
    %48 = stablehlo.reshape %47 : (tensor<2x5x4x1x2xf32>) -> tensor<2x5x4x2xf32>
    %49 = stablehlo.cosine %48 : tensor<2x5x4x2xf32>
    %50 = stablehlo.reshape %49 : (tensor<2x5x4x2xf32>) -> tensor<2x5x4x1x2xf32>
    %51 = stablehlo.transpose %50, dims = [3, 0, 1, 2, 4] : (tensor<2x5x4x1x2xf32>) -> tensor<1x2x5x4x2xf32>
    %52 = stablehlo.transpose %51, dims = [1, 3, 4, 0, 2] : (tensor<1x2x5x4x2xf32>) -> tensor<2x4x2x1x5xf32>
    %53 = stablehlo.dot_general %52, %arg2, batching_dims = [0, 1] x [0, 2], contracting_dims = [2] x [3], precision = [DEFAULT, DEFAULT] : (tensor<2x4x2x1x5xf32>, tensor<2x5x4x2xf32>) -> tensor<2x4x1x5x5xf32>
    %54 = stablehlo.transpose %53, dims = [2, 0, 1, 3, 4] : (tensor<2x4x1x5x5xf32>) -> tensor<1x2x4x5x5xf32>
    %55 = stablehlo.dot_general %52, %41, batching_dims = [0, 1] x [1, 2], contracting_dims = [3, 4] x [0, 3], precision = [DEFAULT, DEFAULT] : (tensor<2x4x2x1x5xf32>, tensor<1x2x4x5x5xf32>) -> tensor<2x4x2x5xf32>
    %56 = stablehlo.transpose %55, dims = [0, 3, 1, 2] : (tensor<2x4x2x5xf32>) -> tensor<2x5x4x2xf32>
    %57 = stablehlo.broadcast_in_dim %44, dims = [0, 1, 2, 3, 4] : (tensor<1x2x4x5x1xf32>) -> tensor<1x2x4x5x5xf32>
    %58 = stablehlo.multiply %54, %57 : tensor<1x2x4x5x5xf32>
    %59 = stablehlo.multiply %58, %37 : tensor<1x2x4x5x5xf32>
    %cst_12 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %60 = stablehlo.reduce(%59 init: %cst_12) applies stablehlo.add across dimensions = [4] : (tensor<1x2x4x5x5xf32>, tensor<f32>) -> tensor<1x2x4x5xf32>
    %61 = stablehlo.reshape %60 : (tensor<1x2x4x5xf32>) -> tensor<1x2x4x5x1xf32>
    %62 = stablehlo.negate %61 : tensor<1x2x4x5x1xf32>
    %63 = stablehlo.broadcast_in_dim %39, dims = [0, 1, 2, 3, 4] : (tensor<1x2x4x5x1xf32>) -> tensor<1x2x4x5x5xf32>
    %64 = stablehlo.divide %54, %63 : tensor<1x2x4x5x5xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %65 = stablehlo.reduce(%62 init: %cst_13) applies stablehlo.add across dimensions = [0, 4] : (tensor<1x2x4x5x1xf32>, tensor<f32>) -> tensor<2x4x5xf32>
    %66 = stablehlo.broadcast_in_dim %65, dims = [1, 2, 3] : (tensor<2x4x5xf32>) -> tensor<1x2x4x5xf32>
    %67 = stablehlo.broadcast_in_dim %66, dims = [0, 1, 2, 3] : (tensor<1x2x4x5xf32>) -> tensor<1x2x4x5x5xf32>
    %68 = stablehlo.add %64, %67 : tensor<1x2x4x5x5xf32>
    %69 = stablehlo.multiply %68, %37 : tensor<1x2x4x5x5xf32>
    %70 = call @_where_0(%15#1, %15#2, %69) : (tensor<1x2x4x5x5xi1>, tensor<1x2x4x5x5xf32>, tensor<1x2x4x5x5xf32>) -> tensor<1x2x4x5x5xf32>
    %71 = stablehlo.transpose %70, dims = [1, 2, 3, 0, 4] : (tensor<1x2x4x5x5xf32>) -> tensor<2x4x5x1x5xf32>
    %cst_14 = stablehlo.constant dense<0.707106769> : tensor<f32>
    %72 = stablehlo.broadcast_in_dim %cst_14, dims = [] : (tensor<f32>) -> tensor<2x4x5x1x5xf32>
    %73 = stablehlo.multiply %71, %72 : tensor<2x4x5x1x5xf32>
    %74 = stablehlo.dot_general %73, %0, batching_dims = [0, 1] x [0, 2], contracting_dims = [2, 3] x [1, 3], precision = [DEFAULT, DEFAULT] : (tensor<2x4x5x1x5xf32>, tensor<2x5x4x1x2xf32>) -> tensor<2x4x5x2xf32>
    %75 = stablehlo.transpose %74, dims = [0, 2, 1, 3] : (tensor<2x4x5x2xf32>) -> tensor<2x5x4x2xf32>
    %76 = stablehlo.dot_general %73, %arg1, batching_dims = [0, 1] x [0, 2], contracting_dims = [4] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x4x5x1x5xf32>, tensor<2x5x4x2xf32>) -> tensor<2x4x5x1x2xf32>
    %77 = stablehlo.transpose %76, dims = [0, 2, 1, 3, 4] : (tensor<2x4x5x1x2xf32>) -> tensor<2x5x4x1x2xf32>
    %78 = stablehlo.reshape %77 : (tensor<2x5x4x1x2xf32>) -> tensor<2x5x4x2xf32>
    return %48, %78, %75, %56 : tensor<2x5x4x2xf32>, tensor<2x5x4x2xf32>, tensor<2x5x4x2xf32>, tensor<2x5x4x2xf32>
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
  func.func private @_where(%arg0: tensor<2x4x5x5xi1>, %arg1: tensor<1x2x4x5x5xf32>, %arg2: tensor<f32>) -> (tensor<1x2x4x5x5xf32>, tensor<1x2x4x5x5xi1>, tensor<1x2x4x5x5xf32>) {
    %0 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<f32>) -> tensor<2x4x5x5xf32>
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [1, 2, 3, 4] : (tensor<2x4x5x5xi1>) -> tensor<1x2x4x5x5xi1>
    %2 = stablehlo.broadcast_in_dim %0, dims = [1, 2, 3, 4] : (tensor<2x4x5x5xf32>) -> tensor<1x2x4x5x5xf32>
    %3 = stablehlo.select %1, %arg1, %2 : tensor<1x2x4x5x5xi1>, tensor<1x2x4x5x5xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1x2x4x5x5xf32>
    return %3, %1, %4 : tensor<1x2x4x5x5xf32>, tensor<1x2x4x5x5xi1>, tensor<1x2x4x5x5xf32>
  }
  func.func private @_where_0(%arg0: tensor<1x2x4x5x5xi1>, %arg1: tensor<1x2x4x5x5xf32>, %arg2: tensor<1x2x4x5x5xf32>) -> tensor<1x2x4x5x5xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1x2x4x5x5xf32>
    %1 = stablehlo.select %arg0, %arg2, %0 : tensor<1x2x4x5x5xi1>, tensor<1x2x4x5x5xf32>
    return %1 : tensor<1x2x4x5x5xf32>
  }
}
