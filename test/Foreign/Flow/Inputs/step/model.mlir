module @jit_step attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x8xf32>, %arg1: tensor<4x8xf32>, %arg2: tensor<4x12x8xf32>, %arg3: tensor<4x12xf32>, %arg4: tensor<4x8x12xf32>) -> (tensor<f32> {jax.result_info = "result[0]"}, tensor<4x8xf32> {jax.result_info = "result[1]['layers']['down']['bias']"}, tensor<4x12x8xf32> {jax.result_info = "result[1]['layers']['down']['kernel']"}, tensor<4x12xf32> {jax.result_info = "result[1]['layers']['up']['bias']"}, tensor<4x8x12xf32> {jax.result_info = "result[1]['layers']['up']['kernel']"}) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4x6x8xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<4x6x12xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<4x6x12xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %3:9 = stablehlo.while(%iterArg = %arg1, %iterArg_13 = %arg2, %iterArg_14 = %arg3, %iterArg_15 = %arg4, %iterArg_16 = %c, %iterArg_17 = %arg0, %iterArg_18 = %0, %iterArg_19 = %1, %iterArg_20 = %2) : tensor<4x8xf32>, tensor<4x12x8xf32>, tensor<4x12xf32>, tensor<4x8x12xf32>, tensor<i32>, tensor<6x8xf32>, tensor<4x6x8xf32>, tensor<4x6x12xf32>, tensor<4x6x12xf32>
    cond {
      %c_21 = stablehlo.constant dense<4> : tensor<i32>
      %22 = stablehlo.compare LT, %iterArg_16, %c_21, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %22 : tensor<i1>
    } do {
      %22 = func.call @dynamic_index_in_dim(%iterArg, %iterArg_16) : (tensor<4x8xf32>, tensor<i32>) -> tensor<8xf32>
      %23 = func.call @dynamic_index_in_dim_0(%iterArg_13, %iterArg_16) : (tensor<4x12x8xf32>, tensor<i32>) -> tensor<12x8xf32>
      %24 = func.call @dynamic_index_in_dim_1(%iterArg_14, %iterArg_16) : (tensor<4x12xf32>, tensor<i32>) -> tensor<12xf32>
      %25 = func.call @dynamic_index_in_dim_2(%iterArg_15, %iterArg_16) : (tensor<4x8x12xf32>, tensor<i32>) -> tensor<8x12xf32>
      %26:4 = func.call @closed_call(%iterArg_17, %22, %23, %24, %25) : (tensor<6x8xf32>, tensor<8xf32>, tensor<12x8xf32>, tensor<12xf32>, tensor<8x12xf32>) -> (tensor<6x8xf32>, tensor<6x8xf32>, tensor<6x12xf32>, tensor<6x12xf32>)
      %27 = func.call @dynamic_update_index_in_dim(%iterArg_18, %26#1, %iterArg_16) : (tensor<4x6x8xf32>, tensor<6x8xf32>, tensor<i32>) -> tensor<4x6x8xf32>
      %28 = func.call @dynamic_update_index_in_dim_3(%iterArg_19, %26#2, %iterArg_16) : (tensor<4x6x12xf32>, tensor<6x12xf32>, tensor<i32>) -> tensor<4x6x12xf32>
      %29 = func.call @dynamic_update_index_in_dim_3(%iterArg_20, %26#3, %iterArg_16) : (tensor<4x6x12xf32>, tensor<6x12xf32>, tensor<i32>) -> tensor<4x6x12xf32>
      %c_21 = stablehlo.constant dense<1> : tensor<i32>
      %30 = stablehlo.add %iterArg_16, %c_21 : tensor<i32>
      stablehlo.return %iterArg, %iterArg_13, %iterArg_14, %iterArg_15, %30, %26#0, %27, %28, %29 : tensor<4x8xf32>, tensor<4x12x8xf32>, tensor<4x12xf32>, tensor<4x8x12xf32>, tensor<i32>, tensor<6x8xf32>, tensor<4x6x8xf32>, tensor<4x6x12xf32>, tensor<4x6x12xf32>
    }
    %4 = stablehlo.multiply %3#5, %3#5 : tensor<6x8xf32>
    %cst_2 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<6x8xf32>
    %6 = stablehlo.multiply %5, %3#5 : tensor<6x8xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.reduce(%4 init: %cst_3) applies stablehlo.add across dimensions = [0, 1] : (tensor<6x8xf32>, tensor<f32>) -> tensor<f32>
    %cst_4 = stablehlo.constant dense<4.800000e+01> : tensor<f32>
    %8 = stablehlo.divide %7, %cst_4 : tensor<f32>
    %cst_5 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.broadcast_in_dim %cst_5, dims = [] : (tensor<f32>) -> tensor<6x8xf32>
    %cst_6 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_7 = stablehlo.constant dense<4.800000e+01> : tensor<f32>
    %10 = stablehlo.divide %cst_6, %cst_7 : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %10, dims = [] : (tensor<f32>) -> tensor<6x8xf32>
    %12 = stablehlo.multiply %11, %6 : tensor<6x8xf32>
    %cst_8 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %13 = stablehlo.broadcast_in_dim %cst_8, dims = [] : (tensor<f32>) -> tensor<4x8xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_9, dims = [] : (tensor<f32>) -> tensor<4x12x8xf32>
    %cst_10 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %15 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<4x12xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %16 = stablehlo.broadcast_in_dim %cst_11, dims = [] : (tensor<f32>) -> tensor<4x8x12xf32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %17:11 = stablehlo.while(%iterArg = %arg4, %iterArg_13 = %3#6, %iterArg_14 = %3#7, %iterArg_15 = %3#8, %iterArg_16 = %arg2, %iterArg_17 = %c_12, %iterArg_18 = %12, %iterArg_19 = %13, %iterArg_20 = %14, %iterArg_21 = %15, %iterArg_22 = %16) : tensor<4x8x12xf32>, tensor<4x6x8xf32>, tensor<4x6x12xf32>, tensor<4x6x12xf32>, tensor<4x12x8xf32>, tensor<i32>, tensor<6x8xf32>, tensor<4x8xf32>, tensor<4x12x8xf32>, tensor<4x12xf32>, tensor<4x8x12xf32>
    cond {
      %c_23 = stablehlo.constant dense<4> : tensor<i32>
      %22 = stablehlo.compare LT, %iterArg_17, %c_23, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %22 : tensor<i1>
    } do {
      %c_23 = stablehlo.constant dense<4> : tensor<i32>
      %22 = stablehlo.subtract %c_23, %iterArg_17 : tensor<i32>
      %c_24 = stablehlo.constant dense<1> : tensor<i32>
      %23 = stablehlo.subtract %22, %c_24 : tensor<i32>
      %24 = func.call @dynamic_index_in_dim_2(%iterArg, %23) : (tensor<4x8x12xf32>, tensor<i32>) -> tensor<8x12xf32>
      %25 = func.call @dynamic_index_in_dim_4(%iterArg_13, %23) : (tensor<4x6x8xf32>, tensor<i32>) -> tensor<6x8xf32>
      %26 = func.call @dynamic_index_in_dim_5(%iterArg_14, %23) : (tensor<4x6x12xf32>, tensor<i32>) -> tensor<6x12xf32>
      %27 = func.call @dynamic_index_in_dim_5(%iterArg_15, %23) : (tensor<4x6x12xf32>, tensor<i32>) -> tensor<6x12xf32>
      %28 = func.call @dynamic_index_in_dim_0(%iterArg_16, %23) : (tensor<4x12x8xf32>, tensor<i32>) -> tensor<12x8xf32>
      %29:5 = func.call @closed_call_6(%iterArg_18, %24, %25, %26, %27, %28) : (tensor<6x8xf32>, tensor<8x12xf32>, tensor<6x8xf32>, tensor<6x12xf32>, tensor<6x12xf32>, tensor<12x8xf32>) -> (tensor<6x8xf32>, tensor<8xf32>, tensor<12x8xf32>, tensor<12xf32>, tensor<8x12xf32>)
      %30 = func.call @dynamic_update_index_in_dim_7(%iterArg_19, %29#1, %23) : (tensor<4x8xf32>, tensor<8xf32>, tensor<i32>) -> tensor<4x8xf32>
      %31 = func.call @dynamic_update_index_in_dim_8(%iterArg_20, %29#2, %23) : (tensor<4x12x8xf32>, tensor<12x8xf32>, tensor<i32>) -> tensor<4x12x8xf32>
      %32 = func.call @dynamic_update_index_in_dim_9(%iterArg_21, %29#3, %23) : (tensor<4x12xf32>, tensor<12xf32>, tensor<i32>) -> tensor<4x12xf32>
      %33 = func.call @dynamic_update_index_in_dim_10(%iterArg_22, %29#4, %23) : (tensor<4x8x12xf32>, tensor<8x12xf32>, tensor<i32>) -> tensor<4x8x12xf32>
      %c_25 = stablehlo.constant dense<1> : tensor<i32>
      %34 = stablehlo.add %iterArg_17, %c_25 : tensor<i32>
      stablehlo.return %iterArg, %iterArg_13, %iterArg_14, %iterArg_15, %iterArg_16, %34, %29#0, %30, %31, %32, %33 : tensor<4x8x12xf32>, tensor<4x6x8xf32>, tensor<4x6x12xf32>, tensor<4x6x12xf32>, tensor<4x12x8xf32>, tensor<i32>, tensor<6x8xf32>, tensor<4x8xf32>, tensor<4x12x8xf32>, tensor<4x12xf32>, tensor<4x8x12xf32>
    }
    %18 = stablehlo.subtract %arg1, %17#7 : tensor<4x8xf32>
    %19 = stablehlo.subtract %arg2, %17#8 : tensor<4x12x8xf32>
    %20 = stablehlo.subtract %arg3, %17#9 : tensor<4x12xf32>
    %21 = stablehlo.subtract %arg4, %17#10 : tensor<4x8x12xf32>
    return %8, %18, %19, %20, %21 : tensor<f32>, tensor<4x8xf32>, tensor<4x12x8xf32>, tensor<4x12xf32>, tensor<4x8x12xf32>
  }
  func.func private @dynamic_index_in_dim(%arg0: tensor<4x8xf32>, %arg1: tensor<i32>) -> tensor<8xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, sizes = [1, 8] : (tensor<4x8xf32>, tensor<i32>, tensor<i32>) -> tensor<1x8xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x8xf32>) -> tensor<8xf32>
    return %1 : tensor<8xf32>
  }
  func.func private @dynamic_index_in_dim_0(%arg0: tensor<4x12x8xf32>, %arg1: tensor<i32>) -> tensor<12x8xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, %c_0, sizes = [1, 12, 8] : (tensor<4x12x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x12x8xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x12x8xf32>) -> tensor<12x8xf32>
    return %1 : tensor<12x8xf32>
  }
  func.func private @dynamic_index_in_dim_1(%arg0: tensor<4x12xf32>, %arg1: tensor<i32>) -> tensor<12xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, sizes = [1, 12] : (tensor<4x12xf32>, tensor<i32>, tensor<i32>) -> tensor<1x12xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x12xf32>) -> tensor<12xf32>
    return %1 : tensor<12xf32>
  }
  func.func private @dynamic_index_in_dim_2(%arg0: tensor<4x8x12xf32>, %arg1: tensor<i32>) -> tensor<8x12xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, %c_0, sizes = [1, 8, 12] : (tensor<4x8x12xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x8x12xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x8x12xf32>) -> tensor<8x12xf32>
    return %1 : tensor<8x12xf32>
  }
  func.func private @closed_call(%arg0: tensor<6x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<12x8xf32>, %arg3: tensor<12xf32>, %arg4: tensor<8x12xf32>) -> (tensor<6x8xf32>, tensor<6x8xf32>, tensor<6x12xf32>, tensor<6x12xf32>) {
    %0 = stablehlo.dot_general %arg0, %arg4, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x8xf32>, tensor<8x12xf32>) -> tensor<6x12xf32>
    %1 = stablehlo.reshape %arg3 : (tensor<12xf32>) -> tensor<1x12xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<1x12xf32>) -> tensor<6x12xf32>
    %3 = stablehlo.add %0, %2 : tensor<6x12xf32>
    %4 = stablehlo.tanh %3 : tensor<6x12xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<6x12xf32>
    %6 = stablehlo.subtract %5, %4 : tensor<6x12xf32>
    %7 = stablehlo.dot_general %4, %arg2, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x12xf32>, tensor<12x8xf32>) -> tensor<6x8xf32>
    %8 = stablehlo.reshape %arg1 : (tensor<8xf32>) -> tensor<1x8xf32>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0, 1] : (tensor<1x8xf32>) -> tensor<6x8xf32>
    %10 = stablehlo.add %7, %9 : tensor<6x8xf32>
    %11 = stablehlo.add %arg0, %10 : tensor<6x8xf32>
    return %11, %arg0, %4, %6 : tensor<6x8xf32>, tensor<6x8xf32>, tensor<6x12xf32>, tensor<6x12xf32>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<4x6x8xf32>, %arg1: tensor<6x8xf32>, %arg2: tensor<i32>) -> tensor<4x6x8xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1, 2] : (tensor<6x8xf32>) -> tensor<1x6x8xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c, %c_0 : (tensor<4x6x8xf32>, tensor<1x6x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x6x8xf32>
    return %1 : tensor<4x6x8xf32>
  }
  func.func private @dynamic_update_index_in_dim_3(%arg0: tensor<4x6x12xf32>, %arg1: tensor<6x12xf32>, %arg2: tensor<i32>) -> tensor<4x6x12xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1, 2] : (tensor<6x12xf32>) -> tensor<1x6x12xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c, %c_0 : (tensor<4x6x12xf32>, tensor<1x6x12xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x6x12xf32>
    return %1 : tensor<4x6x12xf32>
  }
  func.func private @dynamic_index_in_dim_4(%arg0: tensor<4x6x8xf32>, %arg1: tensor<i32>) -> tensor<6x8xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, %c_0, sizes = [1, 6, 8] : (tensor<4x6x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x6x8xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x6x8xf32>) -> tensor<6x8xf32>
    return %1 : tensor<6x8xf32>
  }
  func.func private @dynamic_index_in_dim_5(%arg0: tensor<4x6x12xf32>, %arg1: tensor<i32>) -> tensor<6x12xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, %c_0, sizes = [1, 6, 12] : (tensor<4x6x12xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x6x12xf32>
    %1 = stablehlo.reshape %0 : (tensor<1x6x12xf32>) -> tensor<6x12xf32>
    return %1 : tensor<6x12xf32>
  }
  func.func private @closed_call_6(%arg0: tensor<6x8xf32>, %arg1: tensor<8x12xf32>, %arg2: tensor<6x8xf32>, %arg3: tensor<6x12xf32>, %arg4: tensor<6x12xf32>, %arg5: tensor<12x8xf32>) -> (tensor<6x8xf32>, tensor<8xf32>, tensor<12x8xf32>, tensor<12xf32>, tensor<8x12xf32>) {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<6x8xf32>, tensor<f32>) -> tensor<8xf32>
    %1 = stablehlo.reshape %0 : (tensor<8xf32>) -> tensor<1x8xf32>
    %2 = stablehlo.reshape %1 : (tensor<1x8xf32>) -> tensor<8xf32>
    %3 = stablehlo.dot_general %arg0, %arg3, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x8xf32>, tensor<6x12xf32>) -> tensor<8x12xf32>
    %4 = stablehlo.transpose %3, dims = [1, 0] : (tensor<8x12xf32>) -> tensor<12x8xf32>
    %5 = stablehlo.dot_general %arg0, %arg5, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<6x8xf32>, tensor<12x8xf32>) -> tensor<6x12xf32>
    %6 = stablehlo.multiply %5, %arg4 : tensor<6x12xf32>
    %7 = stablehlo.multiply %6, %arg3 : tensor<6x12xf32>
    %8 = stablehlo.add %6, %7 : tensor<6x12xf32>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %9 = stablehlo.reduce(%8 init: %cst_0) applies stablehlo.add across dimensions = [0] : (tensor<6x12xf32>, tensor<f32>) -> tensor<12xf32>
    %10 = stablehlo.reshape %9 : (tensor<12xf32>) -> tensor<1x12xf32>
    %11 = stablehlo.reshape %10 : (tensor<1x12xf32>) -> tensor<12xf32>
    %12 = stablehlo.dot_general %8, %arg2, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<6x12xf32>, tensor<6x8xf32>) -> tensor<12x8xf32>
    %13 = stablehlo.transpose %12, dims = [1, 0] : (tensor<12x8xf32>) -> tensor<8x12xf32>
    %14 = stablehlo.dot_general %8, %arg1, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<6x12xf32>, tensor<8x12xf32>) -> tensor<6x8xf32>
    %15 = stablehlo.add %arg0, %14 : tensor<6x8xf32>
    return %15, %2, %4, %11, %13 : tensor<6x8xf32>, tensor<8xf32>, tensor<12x8xf32>, tensor<12xf32>, tensor<8x12xf32>
  }
  func.func private @dynamic_update_index_in_dim_7(%arg0: tensor<4x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<i32>) -> tensor<4x8xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<8xf32>) -> tensor<1x8xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c : (tensor<4x8xf32>, tensor<1x8xf32>, tensor<i32>, tensor<i32>) -> tensor<4x8xf32>
    return %1 : tensor<4x8xf32>
  }
  func.func private @dynamic_update_index_in_dim_8(%arg0: tensor<4x12x8xf32>, %arg1: tensor<12x8xf32>, %arg2: tensor<i32>) -> tensor<4x12x8xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1, 2] : (tensor<12x8xf32>) -> tensor<1x12x8xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c, %c_0 : (tensor<4x12x8xf32>, tensor<1x12x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x12x8xf32>
    return %1 : tensor<4x12x8xf32>
  }
  func.func private @dynamic_update_index_in_dim_9(%arg0: tensor<4x12xf32>, %arg1: tensor<12xf32>, %arg2: tensor<i32>) -> tensor<4x12xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<12xf32>) -> tensor<1x12xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c : (tensor<4x12xf32>, tensor<1x12xf32>, tensor<i32>, tensor<i32>) -> tensor<4x12xf32>
    return %1 : tensor<4x12xf32>
  }
  func.func private @dynamic_update_index_in_dim_10(%arg0: tensor<4x8x12xf32>, %arg1: tensor<8x12xf32>, %arg2: tensor<i32>) -> tensor<4x8x12xf32> {
    %0 = stablehlo.broadcast_in_dim %arg1, dims = [1, 2] : (tensor<8x12xf32>) -> tensor<1x8x12xf32>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %c_0 = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2, %c, %c_0 : (tensor<4x8x12xf32>, tensor<1x8x12xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4x8x12xf32>
    return %1 : tensor<4x8x12xf32>
  }
}
