module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x1xf32>, %arg1: tensor<6x5xf32>, %arg2: tensor<6x5xf32>, %arg3: tensor<6x5xf32>, %arg4: tensor<6x5xf32>, %arg5: tensor<6x5xf32>, %arg6: tensor<6x5xf32>, %arg7: tensor<6x4x5xf32>, %arg8: tensor<6x5xf32>, %arg9: tensor<6x5xf32>, %arg10: tensor<6x7x8x2xf32>, %arg11: tensor<6x5xf32>) -> (tensor<2x10xf32> {jax.result_info = "result"}) {
    %c = stablehlo.constant dense<[[5, 1, 5, 5, 0], [3, 4, 5, 5, 1], [3, 2, 3, 3, 3], [2, 1, 2, 5, 3], [4, 0, 0, 2, 0], [0, 3, 2, 2, 3]]> : tensor<6x5xi32>
    %c_0 = stablehlo.constant dense<[[4, 0, 3, 1, 3], [4, 4, 4, 3, 1], [1, 4, 0, 1, 1], [3, 4, 2, 4, 2], [4, 3, 3, 0, 4], [0, 1, 1, 4, 3]]> : tensor<6x5xi32>
    %c_1 = stablehlo.constant dense<[[true, false, true, false, false], [false, true, false, true, false], [false, false, false, false, false], [true, true, true, false, false], [false, false, true, true, false], [true, true, true, false, false]]> : tensor<6x5xi1>
    %0 = stablehlo.convert %c_1 : (tensor<6x5xi1>) -> tensor<6x5xf32>
    %1 = stablehlo.multiply %arg1, %0 : tensor<6x5xf32>
    %2 = call @softplus(%1) : (tensor<6x5xf32>) -> tensor<6x5xf32>
    %3 = stablehlo.sine %2 : tensor<6x5xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x5xf32>, tensor<f32>) -> tensor<f32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.add %cst_2, %4 : tensor<f32>
    %cst_3 = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %7 = stablehlo.multiply %6, %arg2 : tensor<6x5xf32>
    %8 = stablehlo.negate %arg2 : tensor<6x5xf32>
    %cst_4 = stablehlo.constant dense<0.707106769> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %10 = stablehlo.multiply %8, %9 : tensor<6x5xf32>
    %11 = chlo.erfc %10 : tensor<6x5xf32> -> tensor<6x5xf32>
    %12 = stablehlo.multiply %7, %11 : tensor<6x5xf32>
    %13 = stablehlo.sine %12 : tensor<6x5xf32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.reduce(%13 init: %cst_5) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x5xf32>, tensor<f32>) -> tensor<f32>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %15 = stablehlo.add %cst_6, %14 : tensor<f32>
    %16 = stablehlo.atan2 %arg3, %arg4 : tensor<6x5xf32>
    %17 = stablehlo.sine %16 : tensor<6x5xf32>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %18 = stablehlo.reduce(%17 init: %cst_7) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x5xf32>, tensor<f32>) -> tensor<f32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %19 = stablehlo.add %cst_8, %18 : tensor<f32>
    %20 = stablehlo.convert %c_1 : (tensor<6x5xi1>) -> tensor<6x5xf32>
    %21 = stablehlo.multiply %arg5, %20 : tensor<6x5xf32>
    %22 = chlo.asinh %21 : tensor<6x5xf32> -> tensor<6x5xf32>
    %23 = stablehlo.sine %22 : tensor<6x5xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %24 = stablehlo.reduce(%23 init: %cst_9) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x5xf32>, tensor<f32>) -> tensor<f32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %25 = stablehlo.add %cst_10, %24 : tensor<f32>
    %c_11 = stablehlo.constant dense<0> : tensor<i32>
    %26 = stablehlo.broadcast_in_dim %c_11, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %27 = stablehlo.compare LT, %c, %26, SIGNED : (tensor<6x5xi32>, tensor<6x5xi32>) -> tensor<6x5xi1>
    %c_12 = stablehlo.constant dense<6> : tensor<i32>
    %28 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %29 = stablehlo.add %c, %28 : tensor<6x5xi32>
    %30 = stablehlo.select %27, %29, %c : tensor<6x5xi1>, tensor<6x5xi32>
    %c_13 = stablehlo.constant dense<0> : tensor<i32>
    %31 = stablehlo.broadcast_in_dim %c_13, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %32 = stablehlo.compare LT, %c_0, %31, SIGNED : (tensor<6x5xi32>, tensor<6x5xi32>) -> tensor<6x5xi1>
    %c_14 = stablehlo.constant dense<5> : tensor<i32>
    %33 = stablehlo.broadcast_in_dim %c_14, dims = [] : (tensor<i32>) -> tensor<6x5xi32>
    %34 = stablehlo.add %c_0, %33 : tensor<6x5xi32>
    %35 = stablehlo.select %32, %34, %c_0 : tensor<6x5xi1>, tensor<6x5xi32>
    %36 = stablehlo.broadcast_in_dim %30, dims = [0, 1] : (tensor<6x5xi32>) -> tensor<6x5x1xi32>
    %37 = stablehlo.broadcast_in_dim %35, dims = [0, 1] : (tensor<6x5xi32>) -> tensor<6x5x1xi32>
    %38 = stablehlo.concatenate %36, %37, dim = 2 : (tensor<6x5x1xi32>, tensor<6x5x1xi32>) -> tensor<6x5x2xi32>
    %39 = "stablehlo.gather"(%arg6, %38) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<6x5xf32>, tensor<6x5x2xi32>) -> tensor<6x5xf32>
    %40 = stablehlo.sine %39 : tensor<6x5xf32>
    %cst_15 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %41 = stablehlo.reduce(%40 init: %cst_15) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x5xf32>, tensor<f32>) -> tensor<f32>
    %cst_16 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %42 = stablehlo.add %cst_16, %41 : tensor<f32>
    %cst_17 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %43 = stablehlo.reduce(%arg7 init: %cst_17) applies stablehlo.multiply across dimensions = [1] : (tensor<6x4x5xf32>, tensor<f32>) -> tensor<6x5xf32>
    %44 = stablehlo.sine %43 : tensor<6x5xf32>
    %cst_18 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %45 = stablehlo.reduce(%44 init: %cst_18) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x5xf32>, tensor<f32>) -> tensor<f32>
    %cst_19 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %46 = stablehlo.add %cst_19, %45 : tensor<f32>
    %47 = stablehlo.slice %arg9 [0:2, 0:3] : (tensor<6x5xf32>) -> tensor<2x3xf32>
    %48 = stablehlo.slice %c [0:1, 0:1] : (tensor<6x5xi32>) -> tensor<1x1xi32>
    %49 = stablehlo.reshape %48 : (tensor<1x1xi32>) -> tensor<i32>
    %c_20 = stablehlo.constant dense<0> : tensor<i32>
    %50 = stablehlo.compare LT, %49, %c_20, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_21 = stablehlo.constant dense<6> : tensor<i32>
    %51 = stablehlo.add %49, %c_21 : tensor<i32>
    %52 = stablehlo.select %50, %51, %49 : tensor<i1>, tensor<i32>
    %c_22 = stablehlo.constant dense<1> : tensor<i32>
    %53 = stablehlo.dynamic_update_slice %arg8, %47, %52, %c_22 : (tensor<6x5xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<6x5xf32>
    %54 = stablehlo.sine %53 : tensor<6x5xf32>
    %cst_23 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %55 = stablehlo.reduce(%54 init: %cst_23) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x5xf32>, tensor<f32>) -> tensor<f32>
    %cst_24 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %56 = stablehlo.add %cst_24, %55 : tensor<f32>
    %cst_25 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %57 = stablehlo.broadcast_in_dim %cst_25, dims = [] : (tensor<f32>) -> tensor<f32>
    %58 = "stablehlo.reduce_window"(%arg10, %57) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<[[0, 0], [1, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg12: tensor<f32>, %arg13: tensor<f32>):
      %81 = stablehlo.maximum %arg12, %arg13 : tensor<f32>
      stablehlo.return %81 : tensor<f32>
    }) : (tensor<6x7x8x2xf32>, tensor<f32>) -> tensor<6x4x4x2xf32>
    %59 = stablehlo.sine %58 : tensor<6x4x4x2xf32>
    %cst_26 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %60 = stablehlo.reduce(%59 init: %cst_26) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<6x4x4x2xf32>, tensor<f32>) -> tensor<f32>
    %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %61 = stablehlo.add %cst_27, %60 : tensor<f32>
    %62 = stablehlo.reduce_precision %arg11, format = e8m20 : tensor<6x5xf32>
    %63 = stablehlo.sine %62 : tensor<6x5xf32>
    %cst_28 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %64 = stablehlo.reduce(%63 init: %cst_28) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x5xf32>, tensor<f32>) -> tensor<f32>
    %cst_29 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %65 = stablehlo.add %cst_29, %64 : tensor<f32>
    %cst_30 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %66 = stablehlo.broadcast_in_dim %5, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %67 = stablehlo.broadcast_in_dim %15, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %68 = stablehlo.broadcast_in_dim %19, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %69 = stablehlo.broadcast_in_dim %25, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %70 = stablehlo.broadcast_in_dim %42, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %71 = stablehlo.broadcast_in_dim %46, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %72 = stablehlo.broadcast_in_dim %56, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %73 = stablehlo.broadcast_in_dim %61, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %74 = stablehlo.broadcast_in_dim %65, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %75 = stablehlo.broadcast_in_dim %cst_30, dims = [] : (tensor<f32>) -> tensor<1xf32>
    %76 = stablehlo.concatenate %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, dim = 0 : (tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<10xf32>
    %77 = stablehlo.broadcast_in_dim %76, dims = [1] : (tensor<10xf32>) -> tensor<1x10xf32>
    %78 = stablehlo.broadcast_in_dim %arg0, dims = [0, 1] : (tensor<2x1xf32>) -> tensor<2x10xf32>
    %79 = stablehlo.broadcast_in_dim %77, dims = [0, 1] : (tensor<1x10xf32>) -> tensor<2x10xf32>
    %80 = stablehlo.multiply %78, %79 : tensor<2x10xf32>
    return %80 : tensor<2x10xf32>
  }
  func.func private @softplus(%arg0: tensor<6x5xf32>) -> tensor<6x5xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %1 = stablehlo.maximum %arg0, %0 : tensor<6x5xf32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %3 = stablehlo.subtract %arg0, %2 : tensor<6x5xf32>
    %4 = stablehlo.compare NE, %3, %3, FLOAT : (tensor<6x5xf32>, tensor<6x5xf32>) -> tensor<6x5xi1>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x5xf32>
    %6 = stablehlo.add %arg0, %5 : tensor<6x5xf32>
    %7 = stablehlo.abs %3 : tensor<6x5xf32>
    %8 = stablehlo.negate %7 : tensor<6x5xf32>
    %9 = stablehlo.exponential %8 : tensor<6x5xf32>
    %10 = stablehlo.log_plus_one %9 : tensor<6x5xf32>
    %11 = stablehlo.add %1, %10 : tensor<6x5xf32>
    %12 = stablehlo.select %4, %6, %11 : tensor<6x5xi1>, tensor<6x5xf32>
    return %12 : tensor<6x5xf32>
  }
}
