"builtin.module"() ({
  "sdy.mesh"() <{mesh = #sdy.mesh<["x"=2, "y"=4]>, sym_name = "mesh"}> : () -> ()
  "sdy.mesh"() <{mesh = #sdy.mesh<[], device_ids=[0]>, sym_name = "one"}> : () -> ()
  "func.func"() <{function_type = (tensor<4x4xf32>) -> tensor<4x4xf32>, sym_name = "id", sym_visibility = "private"}> ({
  ^bb0(%arg25: tensor<4x4xf32>):
    "func.return"(%arg25) : (tensor<4x4xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4x4xf32>, tensor<4xf32>, tensor<f32>, tensor<4xcomplex<f32>>, tensor<2xi32>, tensor<i32>, tensor<i1>) -> (), sym_name = "main"}> ({
  ^bb0(%arg1: tensor<4x4xf32>, %arg2: tensor<4xf32>, %arg3: tensor<f32>, %arg4: tensor<4xcomplex<f32>>, %arg5: tensor<2xi32>, %arg6: tensor<i32>, %arg7: tensor<i1>):
    %0 = "stablehlo.abs"(%arg4) : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %1 = "stablehlo.add"(%arg1, %arg1) {mhlo.frontend_attributes = {a = "b"}, mhlo.sharding = "{replicated}"} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = "stablehlo.exponential"(%arg1) <{result_accuracy = #stablehlo.result_accuracy<atol = 1.000000e-05, ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %3 = "stablehlo.create_token"() : () -> !stablehlo.token
    %4 = "stablehlo.after_all"(%3, %3) : (!stablehlo.token, !stablehlo.token) -> !stablehlo.token
    %5 = "stablehlo.after_all"() : () -> !stablehlo.token
    %6 = "stablehlo.broadcast"(%arg2) <{broadcast_sizes = array<i64: 2, 3>}> : (tensor<4xf32>) -> tensor<2x3x4xf32>
    %7 = "stablehlo.cholesky"(%arg1) <{lower = true}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %8 = "stablehlo.cholesky"(%arg1) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %9 = "stablehlo.clamp"(%arg3, %arg1, %arg3) : (tensor<f32>, tensor<4x4xf32>, tensor<f32>) -> tensor<4x4xf32>
    %10 = "stablehlo.clamp"(%arg1, %arg1, %arg1) : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %11 = "stablehlo.compare"(%arg1, %arg1) <{comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xi1>
    %12 = "stablehlo.complex"(%arg2, %arg2) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xcomplex<f32>>
    %13 = "stablehlo.real"(%12) : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %14 = "stablehlo.composite"(%arg1) <{composite_attributes = {k = 1 : i64}, decomposition = @id, name = "my.op", version = 2 : i32}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %15 = "stablehlo.constant"() <{value = dense<1.000000e+00> : tensor<4xf32>}> {mhlo.x = 1 : i64} : () -> tensor<4xf32>
    %16:2 = "stablehlo.custom_call"(%arg1, %arg3) <{api_version = 2 : i32, backend_config = "abc", call_target_name = "foo.bar-x", called_computations = [@id], has_side_effect = true, output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>]}> : (tensor<4x4xf32>, tensor<f32>) -> (tensor<4x4xf32>, tensor<f32>)
    "stablehlo.custom_call"() <{call_target_name = "x"}> : () -> ()
    %17 = "stablehlo.dot"(%arg1, %arg1) <{precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision HIGHEST>]}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %18 = "stablehlo.dot"(%arg1, %arg1) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %19 = "stablehlo.dot_general"(%arg2, %arg2) <{dot_dimension_numbers = #stablehlo.dot<>}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %20 = "stablehlo.dot_general"(%arg1, %arg1) <{algorithm = #stablehlo.dot_algorithm<lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false>, dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %21 = "stablehlo.dynamic_broadcast_in_dim"(%arg2, %arg5) <{broadcast_dimensions = array<i64: 1>, known_expanding_dimensions = array<i64>}> : (tensor<4xf32>, tensor<2xi32>) -> tensor<?x4xf32>
    %22 = "stablehlo.dynamic_iota"(%arg5) <{iota_dimension = 1 : i64}> : (tensor<2xi32>) -> tensor<?x4xf32>
    %23 = "stablehlo.dynamic_pad"(%arg1, %arg3, %arg5, %arg5, %arg5) : (tensor<4x4xf32>, tensor<f32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
    %24 = "stablehlo.dynamic_reshape"(%arg1, %arg5) : (tensor<4x4xf32>, tensor<2xi32>) -> tensor<?x?xf32>
    %25 = "stablehlo.real_dynamic_slice"(%arg1, %arg5, %arg5, %arg5) : (tensor<4x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
    %26 = "stablehlo.convolution"(%arg1, %arg1) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, f]x[i, o]->[b, f]>, feature_group_count = 1 : i64}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %27 = "stablehlo.convolution"(%arg1, %arg1) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, f]x[i, o]->[b, f]>, feature_group_count = 1 : i64, padding = dense<> : tensor<0x2xi64>, window_reversal = array<i1>, window_strides = array<i64>}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %28 = "stablehlo.dynamic_slice"(%arg3) <{slice_sizes = array<i64>}> : (tensor<f32>) -> tensor<f32>
    %29 = "stablehlo.dynamic_update_slice"(%arg3, %arg3) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %30 = "stablehlo.einsum"(%arg1, %arg1) <{einsum_config = "ab,bc->ac"}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %31 = "stablehlo.unary_einsum"(%arg1) <{einsum_config = "ab->a"}> : (tensor<4x4xf32>) -> tensor<4xf32>
    %32 = "stablehlo.fft"(%arg4) <{fft_length = array<i64: 4>, fft_type = #stablehlo<fft_type FFT>}> : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    %33 = "stablehlo.get_dimension_size"(%arg1) <{dimension = 1 : i64}> : (tensor<4x4xf32>) -> tensor<i32>
    %34 = "stablehlo.set_dimension_size"(%arg1, %arg6) <{dimension = 1 : i64}> : (tensor<4x4xf32>, tensor<i32>) -> tensor<4x?xf32, #stablehlo.bounds<?, 4>>
    %35 = "stablehlo.tuple"(%arg1, %arg3) : (tensor<4x4xf32>, tensor<f32>) -> tuple<tensor<4x4xf32>, tensor<f32>>
    %36 = "stablehlo.get_tuple_element"(%35) <{index = 1 : i32}> : (tuple<tensor<4x4xf32>, tensor<f32>>) -> tensor<f32>
    %37 = "stablehlo.tuple"() : () -> tuple<>
    "stablehlo.optimization_barrier"() : () -> ()
    %38:2 = "stablehlo.optimization_barrier"(%arg1, %arg3) {mhlo.x = 1 : i64} : (tensor<4x4xf32>, tensor<f32>) -> (tensor<4x4xf32>, tensor<f32>)
    %39 = "stablehlo.partition_id"() : () -> tensor<ui32>
    %40 = "stablehlo.replica_id"() : () -> tensor<ui32>
    %41 = "stablehlo.reduce_precision"(%arg1) <{exponent_bits = 5 : i32, mantissa_bits = 10 : i32}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %42 = "stablehlo.constant"() <{value = dense<4> : tensor<2xi64>}> : () -> tensor<2xi64>
    %43 = "stablehlo.rng"(%arg3, %arg3, %42) <{rng_distribution = #stablehlo<rng_distribution NORMAL>}> : (tensor<f32>, tensor<f32>, tensor<2xi64>) -> tensor<4x4xf32>
    %44 = "stablehlo.constant"() <{value = dense<4> : tensor<2xui64>}> : () -> tensor<2xui64>
    %45:2 = "stablehlo.rng_bit_generator"(%44) <{rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>}> : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
    %46 = "stablehlo.slice"(%arg3) <{limit_indices = array<i64>, start_indices = array<i64>, strides = array<i64>}> : (tensor<f32>) -> tensor<f32>
    %47 = "stablehlo.slice"(%arg1) <{limit_indices = array<i64: 4, 3>, start_indices = array<i64: 0, 1>, strides = array<i64: 2, 1>}> {mhlo.x} : (tensor<4x4xf32>) -> tensor<2x2xf32>
    %48 = "stablehlo.select"(%arg7, %arg1, %arg1) : (tensor<i1>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    %49 = "stablehlo.if"(%arg7) ({
      "stablehlo.return"(%arg1) : (tensor<4x4xf32>) -> ()
    }, {
      "stablehlo.return"(%arg1) {mhlo.x} : (tensor<4x4xf32>) -> ()
    }) : (tensor<i1>) -> tensor<4x4xf32>
    "stablehlo.while"() ({
      "stablehlo.return"(%arg7) : (tensor<i1>) -> ()
    }, {
      "stablehlo.return"() : () -> ()
    }) {mhlo.x} : () -> ()
    %50 = "stablehlo.while"(%arg1) ({
    ^bb0(%arg24: tensor<4x4xf32>):
      "stablehlo.return"(%arg7) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg23: tensor<4x4xf32>):
      "stablehlo.return"(%arg23) : (tensor<4x4xf32>) -> ()
    }) {mhlo.x} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %51 = "stablehlo.reduce"(%arg1, %arg3) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg21: tensor<f32>, %arg22: tensor<f32>):
      %105 = "stablehlo.add"(%arg21, %arg22) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%105) : (tensor<f32>) -> ()
    }) {mhlo.x} : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
    %52 = "stablehlo.reduce"(%arg1, %arg3) <{dimensions = array<i64>}> ({
    ^bb0(%arg19: tensor<f32>, %arg20: tensor<f32>):
      %104 = "stablehlo.subtract"(%arg19, %arg20) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%104) : (tensor<f32>) -> ()
    }) {mhlo.x} : (tensor<4x4xf32>, tensor<f32>) -> tensor<4x4xf32>
    %53 = "chlo.broadcast_add"(%arg1, %arg2) <{broadcast_dimensions = array<i64: 1>}> : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %54 = "chlo.broadcast_compare"(%arg1, %arg2) <{comparison_direction = #chlo<comparison_direction LT>}> : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xi1>
    %55 = "chlo.broadcast_select"(%54, %arg1, %arg2) : (tensor<4x4xi1>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %56 = "chlo.constant"() <{value = dense<1.000000e+00> : tensor<4xf32>}> : () -> tensor<4xf32>
    %57 = "chlo.constant_like"(%arg1) <{value = 1.000000e+00 : f32}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %58 = "chlo.zeta"(%arg1, %arg1) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %59 = "chlo.polygamma"(%arg1, %arg1) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %60 = "chlo.next_after"(%arg1, %arg1) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %61 = "chlo.is_inf"(%arg1) : (tensor<4x4xf32>) -> tensor<4x4xi1>
    %62 = "chlo._asin_acos_kernel"(%arg4) : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
    %63 = "chlo.mulhi"(%arg5, %arg5) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %64:2 = "chlo.top_k"(%arg1) <{k = 2 : i64}> {mhlo.x} : (tensor<4x4xf32>) -> (tensor<4x2xf32>, tensor<4x2xi32>)
    %65:2 = "chlo.scan"(%arg1, %arg2) <{dimension = 0 : i64, is_associative = true, is_reverse = true, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>, scan_dim_size = 4 : i64}> ({
    ^bb0(%arg17: tensor<4xf32>, %arg18: tensor<4xf32>):
      "stablehlo.return"(%arg17, %arg18) : (tensor<4xf32>, tensor<4xf32>) -> ()
    }) : (tensor<4x4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>)
    %66:2 = "chlo.scan"(%arg1, %arg2) <{dimension = 0 : i64, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg15: tensor<4xf32>, %arg16: tensor<4xf32>):
      "stablehlo.return"(%arg15, %arg16) : (tensor<4xf32>, tensor<4xf32>) -> ()
    }) : (tensor<4x4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>)
    %67 = "sdy.constant"() <{value = dense<1.000000e+00> : tensor<4xf32>}> : () -> tensor<4xf32>
    %68 = "sdy.reshard"(%arg1) <{sharding = #sdy.sharding<@mesh, [{"x", ?}p1, {"y":(1)2}], replicated={"y":(2)2}>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    "sdy.sharding_group"(%arg1) <{group_id = 3 : i64}> : (tensor<4x4xf32>) -> ()
    %69 = "sdy.propagation_barrier"(%arg1) <{allowed_direction = 2 : i32}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %70 = "sdy.sharding_constraint"(%arg1) <{sharding = #sdy.sharding<mesh<["a"=2]>, [{}, {?}], unreduced={"a"}>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %71 = "sdy.reshard"(%arg1) <{sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %72 = "sdy.all_gather"(%71) <{gathering_axes = #sdy<list_of_axis_ref_lists[{"x"}, {}]>, out_sharding = #sdy.sharding<@mesh, [{}, {"y"}]>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %73 = "sdy.all_slice"(%72) <{out_sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>, slicing_axes = #sdy<list_of_axis_ref_lists[{"x"}, {}]>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %74 = "sdy.all_to_all"(%72) <{out_sharding = #sdy.sharding<@mesh, [{"y"}, {}]>, params = #sdy<all_to_all_param_list[{"y"}: 1->0]>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %75 = "sdy.collective_permute"(%71) <{out_sharding = #sdy.sharding<@mesh, [{"y":(1)2}, {"x", "y":(2)2}]>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %76 = "sdy.all_reduce"(%72) <{out_sharding = #sdy.sharding<@mesh, [{}, {"y"}]>, reduction_axes = #sdy<axis_ref_list{"x"}>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %77 = "sdy.reduce_scatter"(%72) <{out_sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>, reduce_scatter_axes = #sdy<list_of_axis_ref_lists[{"x"}, {}]>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %78 = "sdy.reshard"(%arg1) <{sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %79 = "sdy.sharded_to_unreduced"(%78) <{axes = #sdy<list_of_axis_ref_lists[{"x"}, {}]>, out_sharding = #sdy.sharding<@mesh, [{}, {}], unreduced={"x"}>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %80 = "sdy.replicated_to_unreduced"(%78) <{axes = #sdy<axis_ref_list{"y"}>, out_sharding = #sdy.sharding<@mesh, [{"x"}, {}], unreduced={"y"}>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %81 = "sdy.named_computation"(%arg1) <{in_shardings = #sdy.sharding_per_value<[<@mesh, [{}, {}]>]>, name = "f", out_shardings = #sdy.sharding_per_value<[<@mesh, [{}, {}]>]>}> ({
    ^bb0(%arg14: tensor<4x4xf32>):
      "sdy.return"(%arg14) : (tensor<4x4xf32>) -> ()
    }) {mhlo.x} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %82 = "sdy.named_computation"(%arg1) <{name = "f"}> ({
    ^bb0(%arg13: tensor<4x4xf32>):
      "sdy.return"(%arg13) : (tensor<4x4xf32>) -> ()
    }) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    "sdy.manual_computation"() <{in_shardings = #sdy.sharding_per_value<[]>, manual_axes = #sdy<manual_axes{}>, out_shardings = #sdy.sharding_per_value<[]>}> ({
      "sdy.return"() : () -> ()
    }) {mhlo.x} : () -> ()
    %83 = "stablehlo.negate"(%arg1) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %84 = "sdy.data_flow_edge"(%83) <{sharding = #sdy.sharding<@mesh, [{}, {}]>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %85 = "stablehlo.negate"(%arg2) : (tensor<4xf32>) -> tensor<4xf32>
    %86 = "sdy.data_flow_edge"(%85) : (tensor<4xf32>) -> tensor<4xf32>
    %87 = "func.call"(%arg1) <{callee = @identity}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %88 = "sdy.func_data_flow_edge"(%87) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %89 = "stablehlo.reshape"(%arg1) : (tensor<4x4xf32>) -> tensor<1x4x4xf32>
    %90 = "stablehlo.convolution"(%89, %89) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, f]x[o, i, 0]->[f, b, 0]>, feature_group_count = 1 : i64, lhs_dilation = array<i64: 3>, padding = dense<[[-1, 6]]> : tensor<1x2xi64>, rhs_dilation = array<i64: 4>, window_reversal = array<i1: true>, window_strides = array<i64: 2>}> : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x1x2xf32>
    %91 = "stablehlo.pad"(%arg2, %arg3) <{edge_padding_high = array<i64: 2>, edge_padding_low = array<i64: -1>, interior_padding = array<i64: 1>}> : (tensor<4xf32>, tensor<f32>) -> tensor<8xf32>
    %92 = "stablehlo.transpose"(%arg1) <{permutation = array<i64: 1, 0>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %93 = "stablehlo.reverse"(%arg1) <{dimensions = array<i64: 1>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %94 = "stablehlo.concatenate"(%arg2, %arg2) <{dimension = 0 : i64}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
    %95 = "stablehlo.iota"() <{iota_dimension = 1 : i64}> : () -> tensor<4x4xf32>
    %96 = "stablehlo.broadcast_in_dim"(%arg2) <{broadcast_dimensions = array<i64: 1>}> : (tensor<4xf32>) -> tensor<4x4xf32>
    %97 = "stablehlo.compare"(%arg3, %arg3) <{compare_type = #stablehlo<comparison_type TOTALORDER>, comparison_direction = #stablehlo<comparison_direction GE>}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %98 = "stablehlo.select"(%97, %arg1, %arg1) : (tensor<i1>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %99 = "stablehlo.dynamic_slice"(%arg2, %arg6) <{slice_sizes = array<i64: 2>}> : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
    %100 = "stablehlo.dot_general"(%arg1, %arg2) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision HIGH>]}> : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %101 = "stablehlo.convert"(%arg2) : (tensor<4xf32>) -> tensor<4xi32>
    %102:2 = "stablehlo.reduce"(%arg2, %101, %arg3, %arg6) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<i32>, %arg11: tensor<f32>, %arg12: tensor<i32>):
      "stablehlo.return"(%arg11, %arg10) : (tensor<f32>, tensor<i32>) -> ()
    }) : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
    %103 = "sdy.manual_computation"(%arg2) <{in_shardings = #sdy.sharding_per_value<[<@mesh, [{"x"}]>]>, manual_axes = #sdy<manual_axes{"x"}>, out_shardings = #sdy.sharding_per_value<[<@mesh, [{"x"}]>]>}> ({
    ^bb0(%arg8: tensor<2xf32>):
      "sdy.return"(%arg8) : (tensor<2xf32>) -> ()
    }) : (tensor<4xf32>) -> tensor<4xf32>
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4x4xf32>) -> tensor<4x4xf32>, sym_name = "identity", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<4x4xf32>):
    "func.return"(%arg0) : (tensor<4x4xf32>) -> ()
  }) : () -> ()
}) : () -> ()
