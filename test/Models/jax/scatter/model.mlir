module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<6x5xf32>, %arg2: tensor<6x4x5xf32>, %arg3: tensor<6x5xi32>, %arg4: tensor<6x5xi32>) -> (tensor<6x4x5xf32> {jax.result_info = "result[0]"}, tensor<6x5xf32> {jax.result_info = "result[1]"}, tensor<6x5xf32> {jax.result_info = "result[2]"}, tensor<6x5xf32> {jax.result_info = "result[3]"}, tensor<6x5xf32> {jax.result_info = "result[4]"}) {
    %0 = stablehlo.slice %arg2 [0:2, 0:3, 0:2] : (tensor<6x4x5xf32>) -> tensor<2x3x2xf32>
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x3x2xf32>
    %2 = stablehlo.multiply %0, %1 : tensor<2x3x2xf32>
    %3 = stablehlo.slice %arg3 [0:1, 0:1] : (tensor<6x5xi32>) -> tensor<1x1xi32>
    %4 = stablehlo.reshape %3 : (tensor<1x1xi32>) -> tensor<i32>
    %5 = stablehlo.slice %arg3 [0:1, 1:2] : (tensor<6x5xi32>) -> tensor<1x1xi32>
    %6 = stablehlo.reshape %5 : (tensor<1x1xi32>) -> tensor<i32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.compare LT, %4, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<6> : tensor<i32>
    %8 = stablehlo.add %4, %c_0 : tensor<i32>
    %9 = stablehlo.select %7, %8, %4 : tensor<i1>, tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %10 = stablehlo.compare LT, %6, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_2 = stablehlo.constant dense<5> : tensor<i32>
    %11 = stablehlo.add %6, %c_2 : tensor<i32>
    %12 = stablehlo.select %10, %11, %6 : tensor<i1>, tensor<i32>
    %c_3 = stablehlo.constant dense<9> : tensor<i32>
    %13 = stablehlo.dynamic_update_slice %arg2, %2, %9, %c_3, %12 : (tensor<6x4x5xf32>, tensor<2x3x2xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<6x4x5xf32>
    %14 = stablehlo.slice %arg1 [0:2, 0:5] : (tensor<6x5xf32>) -> tensor<2x5xf32>
    %c_4 = stablehlo.constant dense<1> : tensor<i32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %15 = stablehlo.dynamic_update_slice %arg0, %14, %c_4, %c_5 : (tensor<6x5xf32>, tensor<2x5xf32>, tensor<i32>, tensor<i32>) -> tensor<6x5xf32>
    %16 = stablehlo.slice %arg1 [3:6, 0:5] : (tensor<6x5xf32>) -> tensor<3x5xf32>
    %c_6 = stablehlo.constant dense<2> : tensor<i32>
    %c_7 = stablehlo.constant dense<0> : tensor<i32>
    %17 = stablehlo.dynamic_update_slice %15, %16, %c_6, %c_7 : (tensor<6x5xf32>, tensor<3x5xf32>, tensor<i32>, tensor<i32>) -> tensor<6x5xf32>
    %18 = stablehlo.slice %arg1 [0:6, 0:1] : (tensor<6x5xf32>) -> tensor<6x1xf32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %c_9 = stablehlo.constant dense<4> : tensor<i32>
    %19 = stablehlo.dynamic_update_slice %17, %18, %c_8, %c_9 : (tensor<6x5xf32>, tensor<6x1xf32>, tensor<i32>, tensor<i32>) -> tensor<6x5xf32>
    %c_10 = stablehlo.constant dense<1> : tensor<i32>
    %20 = stablehlo.broadcast_in_dim %c_10, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %c_11 = stablehlo.constant dense<2> : tensor<i32>
    %21 = stablehlo.broadcast_in_dim %c_11, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %22 = stablehlo.concatenate %20, %21, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %cst_12 = stablehlo.constant dense<3.000000e+00> : tensor<f32>
    %23 = stablehlo.broadcast_in_dim %cst_12, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %24 = "stablehlo.scatter"(%arg0, %22, %23) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1]>, unique_indices = true}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %50 = stablehlo.multiply %arg5, %arg6 : tensor<f32>
      stablehlo.return %50 : tensor<f32>
    }) : (tensor<6x5xf32>, tensor<2xi32>, tensor<2x3xf32>) -> tensor<6x5xf32>
    %c_13 = stablehlo.constant dense<0> : tensor<i32>
    %25 = stablehlo.broadcast_in_dim %c_13, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %26 = stablehlo.compare LT, %arg3, %25, SIGNED : (tensor<6x5xi32>, tensor<6x5xi32>) -> tensor<6x5xi1>
    %c_14 = stablehlo.constant dense<6> : tensor<i32>
    %27 = stablehlo.broadcast_in_dim %c_14, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %28 = stablehlo.add %arg3, %27 : tensor<6x5xi32>
    %29 = stablehlo.select %26, %28, %arg3 : tensor<6x5xi1>, tensor<6x5xi32>
    %c_15 = stablehlo.constant dense<0> : tensor<i32>
    %30 = stablehlo.broadcast_in_dim %c_15, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %31 = stablehlo.compare LT, %arg4, %30, SIGNED : (tensor<6x5xi32>, tensor<6x5xi32>) -> tensor<6x5xi1>
    %c_16 = stablehlo.constant dense<5> : tensor<i32>
    %32 = stablehlo.broadcast_in_dim %c_16, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %33 = stablehlo.add %arg4, %32 : tensor<6x5xi32>
    %34 = stablehlo.select %31, %33, %arg4 : tensor<6x5xi1>, tensor<6x5xi32>
    %35 = stablehlo.broadcast_in_dim %29, dims = [0, 1] : (tensor<6x5xi32>) -> tensor<6x5x1xi32>
    %36 = stablehlo.broadcast_in_dim %34, dims = [0, 1] : (tensor<6x5xi32>) -> tensor<6x5x1xi32>
    %37 = stablehlo.concatenate %35, %36, dim = 2 : (tensor<6x5x1xi32>, tensor<6x5x1xi32>) -> tensor<6x5x2xi32>
    %38 = "stablehlo.scatter"(%arg0, %37, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 2>, unique_indices = false}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %50 = stablehlo.subtract %arg5, %arg6 : tensor<f32>
      stablehlo.return %50 : tensor<f32>
    }) : (tensor<6x5xf32>, tensor<6x5x2xi32>, tensor<6x5xf32>) -> tensor<6x5xf32>
    %39 = stablehlo.slice %arg3 [0:6, 0:1] : (tensor<6x5xi32>) -> tensor<6x1xi32>
    %40 = stablehlo.reshape %39 : (tensor<6x1xi32>) -> tensor<6xi32>
    %c_17 = stablehlo.constant dense<0> : tensor<i32>
    %41 = stablehlo.broadcast_in_dim %c_17, dims = [] : (tensor<i32>) -> tensor<6xi32>
    %42 = stablehlo.compare LT, %40, %41, SIGNED : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
    %c_18 = stablehlo.constant dense<6> : tensor<i32>
    %43 = stablehlo.broadcast_in_dim %c_18, dims = [] : (tensor<i32>) -> tensor<6xi32>
    %44 = stablehlo.add %40, %43 : tensor<6xi32>
    %45 = stablehlo.select %42, %44, %40 : tensor<6xi1>, tensor<6xi32>
    %46 = stablehlo.broadcast_in_dim %45, dims = [0] : (tensor<6xi32>) -> tensor<6x1xi32>
    %cst_19 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %47 = stablehlo.broadcast_in_dim %cst_19, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %cst_20 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %48 = stablehlo.broadcast_in_dim %cst_20, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %49 = "stablehlo.scatter"(%arg0, %46, %48) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %50 = stablehlo.cosine %arg5 : tensor<f32>
      stablehlo.return %50 : tensor<f32>
    }) : (tensor<6x5xf32>, tensor<6x1xi32>, tensor<6x5xf32>) -> tensor<6x5xf32>
    return %13, %19, %24, %38, %49 : tensor<6x4x5xf32>, tensor<6x5xf32>, tensor<6x5xf32>, tensor<6x5xf32>, tensor<6x5xf32>
  }
}
