module {
  sdy.mesh @mesh = <["x"=2, "y"=4]>
  sdy.mesh @one = <[], device_ids=[0]>
  func.func private @id(%arg0: tensor<4x4xf32>) -> tensor<4x4xf32> {
    return %arg0 : tensor<4x4xf32>
  }
  func.func @main(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<f32>, %arg3: tensor<4xcomplex<f32>>, %arg4: tensor<2xi32>, %arg5: tensor<i32>, %arg6: tensor<i1>) {
    %0 = stablehlo.abs %arg3 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %1 = stablehlo.add %arg0, %arg0 {mhlo.frontend_attributes = {a = "b"}, mhlo.sharding = "{replicated}"} : tensor<4x4xf32>
    %2 = stablehlo.exponential %arg0 {result_accuracy = #stablehlo.result_accuracy<atol = 1.000000e-05, ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4x4xf32>
    %3 = stablehlo.create_token : !stablehlo.token
    %4 = stablehlo.after_all %3, %3 : !stablehlo.token
    %5 = stablehlo.after_all  : !stablehlo.token
    %6 = stablehlo.broadcast %arg1, sizes = [2, 3] : (tensor<4xf32>) -> tensor<2x3x4xf32>
    %7 = stablehlo.cholesky %arg0, lower = true : tensor<4x4xf32>
    %8 = stablehlo.cholesky %arg0 : tensor<4x4xf32>
    %9 = stablehlo.clamp %arg2, %arg0, %arg2 : (tensor<f32>, tensor<4x4xf32>, tensor<f32>) -> tensor<4x4xf32>
    %10 = stablehlo.clamp %arg0, %arg0, %arg0 : tensor<4x4xf32>
    %11 = stablehlo.compare LT, %arg0, %arg0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xi1>
    %12 = stablehlo.complex %arg1, %arg1 : tensor<4xcomplex<f32>>
    %13 = stablehlo.real %12 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %14 = stablehlo.composite "my.op" %arg0 {composite_attributes = {k = 1 : i64}, decomposition = @id, version = 2 : i32} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %cst = stablehlo.constant {mhlo.x = 1 : i64} dense<1.000000e+00> : tensor<4xf32>
    %15:2 = stablehlo.custom_call @"foo.bar-x"(%arg0, %arg2) {api_version = 2 : i32, backend_config = "abc", called_computations = [@id], has_side_effect = true, output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>]} : (tensor<4x4xf32>, tensor<f32>) -> (tensor<4x4xf32>, tensor<f32>)
    stablehlo.custom_call @x() : () -> ()
    %16 = stablehlo.dot %arg0, %arg0, precision = [HIGH, HIGHEST] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %17 = stablehlo.dot %arg0, %arg0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %18 = stablehlo.dot_general %arg1, %arg1, contracting_dims = [] x [] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %19 = stablehlo.dot_general %arg0, %arg0, batching_dims = [0] x [0], contracting_dims = [1] x [1], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %20 = stablehlo.dynamic_broadcast_in_dim %arg1, %arg4, dims = [1] {known_expanding_dimensions = array<i64>} : (tensor<4xf32>, tensor<2xi32>) -> tensor<?x4xf32>
    %21 = stablehlo.dynamic_iota %arg4, dim = 1 : (tensor<2xi32>) -> tensor<?x4xf32>
    %22 = stablehlo.dynamic_pad %arg0, %arg2, %arg4, %arg4, %arg4 : (tensor<4x4xf32>, tensor<f32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
    %23 = stablehlo.dynamic_reshape %arg0, %arg4 : (tensor<4x4xf32>, tensor<2xi32>) -> tensor<?x?xf32>
    %24 = stablehlo.real_dynamic_slice %arg0, %arg4, %arg4, %arg4 : (tensor<4x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
    %25 = stablehlo.convolution(%arg0, %arg0) dim_numbers = [b, f]x[i, o]->[b, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %26 = stablehlo.convolution(%arg0, %arg0) dim_numbers = [b, f]x[i, o]->[b, f], window = {stride = [], pad = [], reverse = []} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %27 = stablehlo.dynamic_slice %arg2, , sizes = [] : (tensor<f32>) -> tensor<f32>
    %28 = stablehlo.dynamic_update_slice %arg2, %arg2 : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %29 = stablehlo.einsum %arg0, %arg0, config = "ab,bc->ac" : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %30 = stablehlo.unary_einsum %arg0, config = "ab->a" : (tensor<4x4xf32>) -> tensor<4xf32>
    %31 = stablehlo.fft %arg3, type = FFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    %32 = stablehlo.get_dimension_size %arg0, dim = 1 : (tensor<4x4xf32>) -> tensor<i32>
    %33 = stablehlo.set_dimension_size %arg0, %arg5, dim = 1 : (tensor<4x4xf32>, tensor<i32>) -> tensor<4x?xf32, #stablehlo.bounds<?, 4>>
    %34 = stablehlo.tuple %arg0, %arg2 : tuple<tensor<4x4xf32>, tensor<f32>>
    %35 = stablehlo.get_tuple_element %34[1] : (tuple<tensor<4x4xf32>, tensor<f32>>) -> tensor<f32>
    %36 = stablehlo.tuple  : tuple<>
    stablehlo.optimization_barrier()
    %37:2 = stablehlo.optimization_barrier {mhlo.x = 1 : i64} %arg0, %arg2 : tensor<4x4xf32>, tensor<f32>
    %38 = stablehlo.partition_id : tensor<ui32>
    %39 = stablehlo.replica_id : tensor<ui32>
    %40 = stablehlo.reduce_precision %arg0, format = e5m10 : tensor<4x4xf32>
    %c = stablehlo.constant dense<4> : tensor<2xi64>
    %41 = stablehlo.rng %arg2, %arg2, %c, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<2xi64>) -> tensor<4x4xf32>
    %c_0 = stablehlo.constant dense<4> : tensor<2xui64>
    %output_state, %output = stablehlo.rng_bit_generator %c_0, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
    %42 = stablehlo.slice %arg2 [] : (tensor<f32>) -> tensor<f32>
    %43 = stablehlo.slice %arg0 [0:4:2, 1:3] {mhlo.x} : (tensor<4x4xf32>) -> tensor<2x2xf32>
    %44 = stablehlo.select %arg6, %arg0, %arg0 : (tensor<i1>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    %45 = "stablehlo.if"(%arg6) ({
      stablehlo.return %arg0 : tensor<4x4xf32>
    }, {
      stablehlo.return %arg0 {mhlo.x} : tensor<4x4xf32>
    }) : (tensor<i1>) -> tensor<4x4xf32>
    stablehlo.while() attributes {mhlo.x}
    cond {
      stablehlo.return %arg6 : tensor<i1>
    } do {
      stablehlo.return 
    }
    %46 = stablehlo.while(%iterArg = %arg0) : tensor<4x4xf32> attributes {mhlo.x}
    cond {
      stablehlo.return %arg6 : tensor<i1>
    } do {
      stablehlo.return %iterArg : tensor<4x4xf32>
    }
    %47 = stablehlo.reduce(%arg0 init: %arg2) applies stablehlo.add across dimensions = [0] {mhlo.x} : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
    %48 = stablehlo.reduce(%arg0 init: %arg2) across dimensions = [] {mhlo.x} : (tensor<4x4xf32>, tensor<f32>) -> tensor<4x4xf32>
     reducer(%arg7: tensor<f32>, %arg8: tensor<f32>)  {
      %99 = stablehlo.subtract %arg7, %arg8 : tensor<f32>
      stablehlo.return %99 : tensor<f32>
    }
    %49 = chlo.broadcast_add %arg0, %arg1 {broadcast_dimensions = array<i64: 1>} : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %50 = chlo.broadcast_compare %arg0, %arg1 {comparison_direction = #chlo<comparison_direction LT>} : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xi1>
    %51 = chlo.broadcast_select %50, %arg0, %arg1 : (tensor<4x4xi1>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %52 = chlo.constant dense<1.000000e+00> : tensor<4xf32>
    %53 = "chlo.constant_like"(%arg0) <{value = 1.000000e+00 : f32}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %54 = chlo.zeta %arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
    %55 = chlo.polygamma %arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
    %56 = chlo.next_after %arg0, %arg0 : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
    %57 = chlo.is_inf %arg0 : tensor<4x4xf32> -> tensor<4x4xi1>
    %58 = chlo._asin_acos_kernel %arg3 : tensor<4xcomplex<f32>> -> tensor<4xcomplex<f32>>
    %59 = chlo.mulhi %arg4, %arg4 : tensor<2xi32>, tensor<2xi32> -> tensor<2xi32>
    %values, %indices = chlo.top_k(%arg0, k = 2) {mhlo.x} : tensor<4x4xf32> -> (tensor<4x2xf32>, tensor<4x2xi32>)
    %60:2 = chlo.scan(%arg0) inits (%arg1) dimension=0  attributes {is_associative = true, is_reverse = true, scan_dim_size = 4 : i64} {
    ^bb0(%input: tensor<4xf32>, %carry: tensor<4xf32>):
      stablehlo.return %input, %carry : tensor<4xf32>, tensor<4xf32>
    } : (tensor<4x4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>)
    %61:2 = chlo.scan(%arg0) inits (%arg1) dimension=0  {
    ^bb0(%input: tensor<4xf32>, %carry: tensor<4xf32>):
      stablehlo.return %input, %carry : tensor<4xf32>, tensor<4xf32>
    } : (tensor<4x4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>)
    %62 = sdy.constant dense<1.000000e+00> : tensor<4xf32>
    %63 = sdy.reshard %arg0 <@mesh, [{"x", ?}p1, {"y":(1)2}], replicated={"y":(2)2}> : tensor<4x4xf32>
    sdy.sharding_group %arg0 group_id=3 : tensor<4x4xf32>
    %64 = sdy.propagation_barrier %arg0 allowed_direction=BACKWARD : tensor<4x4xf32>
    %65 = sdy.sharding_constraint %arg0 <mesh<["a"=2]>, [{}, {?}], unreduced={"a"}> : tensor<4x4xf32>
    %66 = sdy.reshard %arg0 <@mesh, [{"x"}, {"y"}]> : tensor<4x4xf32>
    %67 = sdy.all_gather [{"x"}, {}] %66 out_sharding=<@mesh, [{}, {"y"}]> : tensor<4x4xf32>
    %68 = sdy.all_slice [{"x"}, {}] %67 out_sharding=<@mesh, [{"x"}, {"y"}]> : tensor<4x4xf32>
    %69 = sdy.all_to_all [{"y"}: 1->0] %67 out_sharding=<@mesh, [{"y"}, {}]> : tensor<4x4xf32>
    %70 = sdy.collective_permute %66 out_sharding=<@mesh, [{"y":(1)2}, {"x", "y":(2)2}]> : tensor<4x4xf32>
    %71 = sdy.all_reduce {"x"} %67 out_sharding=<@mesh, [{}, {"y"}]> : tensor<4x4xf32>
    %72 = sdy.reduce_scatter [{"x"}, {}] %67 out_sharding=<@mesh, [{"x"}, {"y"}]> : tensor<4x4xf32>
    %73 = sdy.reshard %arg0 <@mesh, [{"x"}, {}]> : tensor<4x4xf32>
    %74 = sdy.sharded_to_unreduced [{"x"}, {}] %73 out_sharding=<@mesh, [{}, {}], unreduced={"x"}> : tensor<4x4xf32>
    %75 = sdy.replicated_to_unreduced {"y"} %73 out_sharding=<@mesh, [{"x"}, {}], unreduced={"y"}> : tensor<4x4xf32>
    %76 = sdy.named_computation<"f">(%arg0) in_shardings=[<@mesh, [{}, {}]>] out_shardings=[<@mesh, [{}, {}]>] (%arg7: tensor<4x4xf32>) {
      sdy.return %arg7 : tensor<4x4xf32>
    } {mhlo.x} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %77 = sdy.named_computation<"f">(%arg0) (%arg7: tensor<4x4xf32>) {
      sdy.return %arg7 : tensor<4x4xf32>
    } : (tensor<4x4xf32>) -> tensor<4x4xf32>
    sdy.manual_computation() in_shardings=[] out_shardings=[] manual_axes={} () {
      sdy.return
    } {mhlo.x} : () -> ()
    %78 = stablehlo.negate %arg0 : tensor<4x4xf32>
    %79 = sdy.data_flow_edge %78 sharding=<@mesh, [{}, {}]> : tensor<4x4xf32>
    %80 = stablehlo.negate %arg1 : tensor<4xf32>
    %81 = sdy.data_flow_edge %80 : tensor<4xf32>
    %82 = call @identity(%arg0) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %83 = sdy.func_data_flow_edge %82 : tensor<4x4xf32>
    %84 = stablehlo.reshape %arg0 : (tensor<4x4xf32>) -> tensor<1x4x4xf32>
    %85 = stablehlo.convolution(%84, %84) dim_numbers = [b, 0, f]x[o, i, 0]->[f, b, 0], window = {stride = [2], pad = [[-1, 6]], lhs_dilate = [3], rhs_dilate = [4], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x1x2xf32>
    %86 = stablehlo.pad %arg1, %arg2, low = [-1], high = [2], interior = [1] : (tensor<4xf32>, tensor<f32>) -> tensor<8xf32>
    %87 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %88 = stablehlo.reverse %arg0, dims = [1] : tensor<4x4xf32>
    %89 = stablehlo.concatenate %arg1, %arg1, dim = 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
    %90 = stablehlo.iota dim = 1 : tensor<4x4xf32>
    %91 = stablehlo.broadcast_in_dim %arg1, dims = [1] : (tensor<4xf32>) -> tensor<4x4xf32>
    %92 = stablehlo.compare GE, %arg2, %arg2, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %93 = stablehlo.select %92, %arg0, %arg0 : tensor<i1>, tensor<4x4xf32>
    %94 = stablehlo.dynamic_slice %arg1, %arg5, sizes = [2] : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
    %95 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [0] x [0], precision = [DEFAULT, HIGH] : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %96 = stablehlo.convert %arg1 : (tensor<4xf32>) -> tensor<4xi32>
    %97:2 = stablehlo.reduce(%arg1 init: %arg2), (%96 init: %arg5) across dimensions = [0] : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
     reducer(%arg7: tensor<f32>, %arg9: tensor<f32>) (%arg8: tensor<i32>, %arg10: tensor<i32>)  {
      stablehlo.return %arg9, %arg8 : tensor<f32>, tensor<i32>
    }
    %98 = sdy.manual_computation(%arg1) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%arg7: tensor<2xf32>) {
      sdy.return %arg7 : tensor<2xf32>
    } : (tensor<4xf32>) -> tensor<4xf32>
    return
  }
  func.func private @identity(%arg0: tensor<4x4xf32>) -> tensor<4x4xf32> {
    return %arg0 : tensor<4x4xf32>
  }
}
