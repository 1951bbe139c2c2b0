module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<6x4x5xf32>, %arg2: tensor<6x5xi32>, %arg3: tensor<6x5xi32>) -> (tensor<6x5x4xf32> {jax.result_info = "result[0]"}, tensor<6x5x5xf32> {jax.result_info = "result[1]"}, tensor<6x2x3xf32> {jax.result_info = "result[2]"}, tensor<3x5xf32> {jax.result_info = "result[3]"}, tensor<2x3x2xf32> {jax.result_info = "result[4]"}) {
    %0 = stablehlo.slice %arg2 [0:6, 0:1] : (tensor<6x5xi32>) -> tensor<6x1xi32>
    %c = stablehlo.constant dense<6> : tensor<i32>
    %1 = call @remainder(%0, %c) : (tensor<6x1xi32>, tensor<i32>) -> tensor<6x1xi32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<6x1xi32>
    %3 = stablehlo.compare LT, %1, %2, SIGNED : (tensor<6x1xi32>, tensor<6x1xi32>) -> tensor<6x1xi1>
    %c_1 = stablehlo.constant dense<6> : tensor<i32>
    %4 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<6x1xi32>
    %5 = stablehlo.add %1, %4 : tensor<6x1xi32>
    %6 = stablehlo.select %3, %5, %1 : tensor<6x1xi1>, tensor<6x1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %8 = stablehlo.compare LT, %arg3, %7, SIGNED : (tensor<6x5xi32>, tensor<6x5xi32>) -> tensor<6x5xi1>
    %c_3 = stablehlo.constant dense<5> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %10 = stablehlo.add %arg3, %9 : tensor<6x5xi32>
    %11 = stablehlo.select %8, %10, %arg3 : tensor<6x5xi1>, tensor<6x5xi32>
    %12 = stablehlo.broadcast_in_dim %6, dims = [0, 1] : (tensor<6x1xi32>) -> tensor<6x5xi32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<6x5xi32>) -> tensor<6x5x1xi32>
    %14 = stablehlo.broadcast_in_dim %11, dims = [0, 1] : (tensor<6x5xi32>) -> tensor<6x5x1xi32>
    %15 = stablehlo.concatenate %13, %14, dim = 2 : (tensor<6x5x1xi32>, tensor<6x5x1xi32>) -> tensor<6x5x2xi32>
    %16 = "stablehlo.gather"(%arg1, %15) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0, 2], start_index_map = [0, 2], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 4, 1>}> : (tensor<6x4x5xf32>, tensor<6x5x2xi32>) -> tensor<6x5x4xf32>
    %c_4 = stablehlo.constant dense<3> : tensor<i32>
    %17 = stablehlo.broadcast_in_dim %c_4, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %18 = stablehlo.multiply %arg2, %17 : tensor<6x5xi32>
    %c_5 = stablehlo.constant dense<5> : tensor<i32>
    %19 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %20 = stablehlo.subtract %18, %19 : tensor<6x5xi32>
    %21 = call @_take(%arg0, %20) : (tensor<6x5xf32>, tensor<6x5xi32>) -> tensor<6x5x5xf32>
    %22 = stablehlo.slice %arg2 [0:6, 0:1] : (tensor<6x5xi32>) -> tensor<6x1xi32>
    %23 = stablehlo.reshape %22 : (tensor<6x1xi32>) -> tensor<6xi32>
    %24 = stablehlo.slice %arg2 [0:6, 1:2] : (tensor<6x5xi32>) -> tensor<6x1xi32>
    %25 = stablehlo.reshape %24 : (tensor<6x1xi32>) -> tensor<6xi32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %26 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i32>) -> tensor<6xi32>
    %27 = stablehlo.compare LT, %23, %26, SIGNED : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
    %c_7 = stablehlo.constant dense<4> : tensor<i32>
    %28 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i32>) -> tensor<6xi32>
    %29 = stablehlo.add %23, %28 : tensor<6xi32>
    %30 = stablehlo.select %27, %29, %23 : tensor<6xi1>, tensor<6xi32>
    %c_8 = stablehlo.constant dense<0> : tensor<i32>
    %31 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<6xi32>
    %32 = stablehlo.compare LT, %25, %31, SIGNED : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
    %c_9 = stablehlo.constant dense<5> : tensor<i32>
    %33 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i32>) -> tensor<6xi32>
    %34 = stablehlo.add %25, %33 : tensor<6xi32>
    %35 = stablehlo.select %32, %34, %25 : tensor<6xi1>, tensor<6xi32>
    %36 = stablehlo.broadcast_in_dim %30, dims = [0] : (tensor<6xi32>) -> tensor<6x1xi32>
    %37 = stablehlo.broadcast_in_dim %35, dims = [0] : (tensor<6xi32>) -> tensor<6x1xi32>
    %38 = stablehlo.concatenate %36, %37, dim = 1 : (tensor<6x1xi32>, tensor<6x1xi32>) -> tensor<6x2xi32>
    %39 = "stablehlo.gather"(%arg1, %38) <{dimension_numbers = #stablehlo.gather<offset_dims = [1, 2], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1, 2], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = array<i64: 1, 2, 3>}> : (tensor<6x4x5xf32>, tensor<6x2xi32>) -> tensor<6x2x3xf32>
    %40 = stablehlo.slice %arg2 [0:1, 0:5] : (tensor<6x5xi32>) -> tensor<1x5xi32>
    %41 = stablehlo.reshape %40 : (tensor<1x5xi32>) -> tensor<5xi32>
    %c_10 = stablehlo.constant dense<0> : tensor<i32>
    %42 = stablehlo.broadcast_in_dim %c_10, dims = [] : (tensor<i32>) -> tensor<5xi32>
    %43 = stablehlo.compare LT, %41, %42, SIGNED : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
    %c_11 = stablehlo.constant dense<6> : tensor<i32>
    %44 = stablehlo.broadcast_in_dim %c_11, dims = [] : (tensor<i32>) -> tensor<5xi32>
    %45 = stablehlo.add %41, %44 : tensor<5xi32>
    %46 = stablehlo.select %43, %45, %41 : tensor<5xi1>, tensor<5xi32>
    %47 = stablehlo.broadcast_in_dim %46, dims = [0] : (tensor<5xi32>) -> tensor<5x1xi32>
    %48 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<6x5xf32>) -> tensor<5x6xf32>
    %49 = "stablehlo.gather"(%48, %47) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = array<i64: 1, 3>}> : (tensor<5x6xf32>, tensor<5x1xi32>) -> tensor<5x3xf32>
    %50 = stablehlo.transpose %49, dims = [1, 0] : (tensor<5x3xf32>) -> tensor<3x5xf32>
    %51 = stablehlo.slice %arg2 [0:1, 0:1] : (tensor<6x5xi32>) -> tensor<1x1xi32>
    %52 = stablehlo.reshape %51 : (tensor<1x1xi32>) -> tensor<i32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %53 = stablehlo.compare LT, %52, %c_12, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_13 = stablehlo.constant dense<6> : tensor<i32>
    %54 = stablehlo.add %52, %c_13 : tensor<i32>
    %55 = stablehlo.select %53, %54, %52 : tensor<i1>, tensor<i32>
    %c_14 = stablehlo.constant dense<9> : tensor<i32>
    %c_15 = stablehlo.constant dense<4> : tensor<i32>
    %56 = stablehlo.dynamic_slice %arg1, %55, %c_14, %c_15, sizes = [2, 3, 2] : (tensor<6x4x5xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x2xf32>
    return %16, %21, %39, %50, %56 : tensor<6x5x4xf32>, tensor<6x5x5xf32>, tensor<6x2x3xf32>, tensor<3x5xf32>, tensor<2x3x2xf32>
  }
  func.func private @remainder(%arg0: tensor<6x1xi32>, %arg1: tensor<i32>) -> tensor<6x1xi32> {
    %0 = stablehlo.convert %arg1 : tensor<i32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1> : tensor<i32>
    %2 = call @_where(%1, %c_0, %0) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<6x1xi32>
    %4 = stablehlo.remainder %arg0, %3 : tensor<6x1xi32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i32>) -> tensor<6x1xi32>
    %6 = stablehlo.compare NE, %4, %5, SIGNED : (tensor<6x1xi32>, tensor<6x1xi32>) -> tensor<6x1xi1>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<6x1xi32>
    %8 = stablehlo.compare LT, %4, %7, SIGNED : (tensor<6x1xi32>, tensor<6x1xi32>) -> tensor<6x1xi1>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<6x1xi1>
    %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<6x1xi1>, tensor<6x1xi1>) -> tensor<6x1xi1>
    %12 = stablehlo.and %11, %6 : tensor<6x1xi1>
    %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i32>) -> tensor<6x1xi32>
    %14 = stablehlo.add %4, %13 : tensor<6x1xi32>
    %15 = stablehlo.select %12, %14, %4 : tensor<6x1xi1>, tensor<6x1xi32>
    return %15 : tensor<6x1xi32>
  }
  func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
    return %0 : tensor<i32>
  }
  func.func private @_take(%arg0: tensor<6x5xf32>, %arg1: tensor<6x5xi32>) -> tensor<6x5x5xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %1 = stablehlo.compare LT, %arg1, %0, SIGNED : (tensor<6x5xi32>, tensor<6x5xi32>) -> tensor<6x5xi1>
    %c_0 = stablehlo.constant dense<6> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %3 = stablehlo.add %arg1, %2 : tensor<6x5xi32>
    %4 = call @_where_0(%1, %3, %arg1) : (tensor<6x5xi1>, tensor<6x5xi32>, tensor<6x5xi32>) -> tensor<6x5xi32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 1] : (tensor<6x5xi32>) -> tensor<6x5x1xi32>
    %c_1 = stablehlo.constant dense<5> : tensor<1xi32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i32>) -> tensor<6x5x1xi32>
    %7 = stablehlo.compare GE, %5, %6, SIGNED : (tensor<6x5x1xi32>, tensor<6x5x1xi32>) -> tensor<6x5x1xi1>
    %8 = stablehlo.broadcast_in_dim %c_1, dims = [2] : (tensor<1xi32>) -> tensor<1x1x1xi32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1, 2] : (tensor<1x1x1xi32>) -> tensor<6x5x1xi32>
    %10 = stablehlo.compare LE, %5, %9, SIGNED : (tensor<6x5x1xi32>, tensor<6x5x1xi32>) -> tensor<6x5x1xi1>
    %11 = stablehlo.and %7, %10 : tensor<6x5x1xi1>
    %c_3 = stablehlo.constant dense<true> : tensor<i1>
    %12 = stablehlo.reduce(%11 init: %c_3) applies stablehlo.and across dimensions = [2] : (tensor<6x5x1xi1>, tensor<i1>) -> tensor<6x5xi1>
    %13 = "stablehlo.gather"(%arg0, %5) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 5>}> : (tensor<6x5xf32>, tensor<6x5x1xi32>) -> tensor<6x5x5xf32>
    %14 = stablehlo.broadcast_in_dim %12, dims = [0, 1] : (tensor<6x5xi1>) -> tensor<6x5x5xi1>
    %cst = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x5x5xf32>
    %16 = stablehlo.select %14, %13, %15 : tensor<6x5x5xi1>, tensor<6x5x5xf32>
    return %16 : tensor<6x5x5xf32>
  }
  func.func private @_where_0(%arg0: tensor<6x5xi1>, %arg1: tensor<6x5xi32>, %arg2: tensor<6x5xi32>) -> tensor<6x5xi32> {
    %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<6x5xi1>, tensor<6x5xi32>
    return %0 : tensor<6x5xi32>
  }
}
