sdy.mesh @mesh = <["x"=2, "y"=4]>
sdy.mesh @one = <[], device_ids=[0]>
func.func private @id(%a: tensor<4x4xf32>) -> tensor<4x4xf32> { return %a : tensor<4x4xf32> }
func.func @main(%a: tensor<4x4xf32>, %v: tensor<4xf32>, %s: tensor<f32>, %z: tensor<4xcomplex<f32>>, %sh: tensor<2xi32>, %i: tensor<i32>, %p0: tensor<i1>) {
%n0_0 = stablehlo.abs %z : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
%n1_0 = stablehlo.add %a, %a {mhlo.sharding = "{replicated}", mhlo.frontend_attributes = {a = "b"}} : tensor<4x4xf32>
%n2_0 = stablehlo.exponential %a {result_accuracy = #stablehlo.result_accuracy<atol = 1.0e-5, rtol = 0.0, ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4x4xf32>
%n3_t = stablehlo.create_token : !stablehlo.token
%n3_0 = stablehlo.after_all %n3_t, %n3_t : !stablehlo.token
%n3_1 = "stablehlo.after_all"() : () -> !stablehlo.token
%n4_0 = "stablehlo.broadcast"(%v) {broadcast_sizes = array<i64: 2, 3>} : (tensor<4xf32>) -> tensor<2x3x4xf32>
%n5_0 = "stablehlo.cholesky"(%a) {lower = true} : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n5_1 = "stablehlo.cholesky"(%a) : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n6_0 = "stablehlo.clamp"(%s, %a, %s) : (tensor<f32>, tensor<4x4xf32>, tensor<f32>) -> tensor<4x4xf32>
%n6_1 = "stablehlo.clamp"(%a, %a, %a) : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n7_0 = stablehlo.compare LT, %a, %a : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xi1>
%n8_0 = "stablehlo.complex"(%v, %v) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xcomplex<f32>>
%n8_1 = stablehlo.real %n8_0 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
%n9_0 = "stablehlo.composite"(%a) {name = "my.op", decomposition = @id, version = 2 : i32, composite_attributes = {k = 1 : i64}} : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n10_0 = "stablehlo.constant"() {value = dense<1.0> : tensor<4xf32>, mhlo.x = 1} : () -> tensor<4xf32>
%n11_0:2 = "stablehlo.custom_call"(%a, %s) {call_target_name = "foo.bar-x", has_side_effect = true, backend_config = "abc", api_version = 2 : i32, called_computations = [@id], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [0], operand_index = 0, operand_tuple_indices = []>]} : (tensor<4x4xf32>, tensor<f32>) -> (tensor<4x4xf32>, tensor<f32>)
"stablehlo.custom_call"() {call_target_name = "x"} : () -> ()
%n12_0 = "stablehlo.dot"(%a, %a) {precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision HIGHEST>]} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n12_1 = "stablehlo.dot"(%a, %a) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n13_0 = "stablehlo.dot_general"(%v, %v) {dot_dimension_numbers = #stablehlo.dot<>} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
%n14_0 = "stablehlo.dot_general"(%a, %a) {dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>, algorithm = #stablehlo.dot_algorithm<lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false>} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
%n15_0 = "stablehlo.dynamic_broadcast_in_dim"(%v, %sh) {broadcast_dimensions = array<i64: 1>, known_expanding_dimensions = array<i64>} : (tensor<4xf32>, tensor<2xi32>) -> tensor<?x4xf32>
%n16_0 = "stablehlo.dynamic_iota"(%sh) {iota_dimension = 1} : (tensor<2xi32>) -> tensor<?x4xf32>
%n17_0 = "stablehlo.dynamic_pad"(%a, %s, %sh, %sh, %sh) : (tensor<4x4xf32>, tensor<f32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
%n18_0 = "stablehlo.dynamic_reshape"(%a, %sh) : (tensor<4x4xf32>, tensor<2xi32>) -> tensor<?x?xf32>
%n19_0 = "stablehlo.real_dynamic_slice"(%a, %sh, %sh, %sh) : (tensor<4x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
%n20_0 = "stablehlo.convolution"(%a, %a) {dimension_numbers = #stablehlo.conv<[b, f]x[i, o]->[b, f]>, feature_group_count = 1, batch_group_count = 1} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n21_0 = "stablehlo.convolution"(%a, %a) {dimension_numbers = #stablehlo.conv<[b, f]x[i, o]->[b, f]>, feature_group_count = 1, batch_group_count = 1, padding = dense<> : tensor<0x2xi64>, window_strides = array<i64>, window_reversal = array<i1>} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n22_0 = "stablehlo.dynamic_slice"(%s) {slice_sizes = array<i64>} : (tensor<f32>) -> tensor<f32>
%n22_1 = "stablehlo.dynamic_update_slice"(%s, %s) : (tensor<f32>, tensor<f32>) -> tensor<f32>
%n23_0 = "stablehlo.einsum"(%a, %a) {einsum_config = "ab,bc->ac"} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n24_0 = "stablehlo.unary_einsum"(%a) {einsum_config = "ab->a"} : (tensor<4x4xf32>) -> tensor<4xf32>
%n25_0 = "stablehlo.fft"(%z) {fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: 4>} : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
%n26_0 = "stablehlo.get_dimension_size"(%a) {dimension = 1} : (tensor<4x4xf32>) -> tensor<i32>
%n26_1 = "stablehlo.set_dimension_size"(%a, %i) {dimension = 1} : (tensor<4x4xf32>, tensor<i32>) -> tensor<4x?xf32, #stablehlo.bounds<?, 4>>
%n27_t = "stablehlo.tuple"(%a, %s) : (tensor<4x4xf32>, tensor<f32>) -> tuple<tensor<4x4xf32>, tensor<f32>>
%n27_0 = "stablehlo.get_tuple_element"(%n27_t) {index = 1 : i32} : (tuple<tensor<4x4xf32>, tensor<f32>>) -> tensor<f32>
%n27_1 = "stablehlo.tuple"() : () -> tuple<>
"stablehlo.optimization_barrier"() : () -> ()
%n28_0:2 = "stablehlo.optimization_barrier"(%a, %s) {mhlo.x = 1} : (tensor<4x4xf32>, tensor<f32>) -> (tensor<4x4xf32>, tensor<f32>)
%n29_0 = "stablehlo.partition_id"() : () -> tensor<ui32>
%n29_1 = "stablehlo.replica_id"() : () -> tensor<ui32>
%n30_0 = "stablehlo.reduce_precision"(%a) {exponent_bits = 5 : i32, mantissa_bits = 10 : i32} : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n31_h = stablehlo.constant dense<[4, 4]> : tensor<2xi64>
%n31_0 = "stablehlo.rng"(%s, %s, %n31_h) {rng_distribution = #stablehlo<rng_distribution NORMAL>} : (tensor<f32>, tensor<f32>, tensor<2xi64>) -> tensor<4x4xf32>
%n32_h = stablehlo.constant dense<[4, 4]> : tensor<2xui64>
%n32_0:2 = "stablehlo.rng_bit_generator"(%n32_h) {rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>} : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
%n33_0 = "stablehlo.slice"(%s) {start_indices = array<i64>, limit_indices = array<i64>, strides = array<i64>} : (tensor<f32>) -> tensor<f32>
%n33_1 = stablehlo.slice %a [0:4:2, 1:3] {mhlo.x} : (tensor<4x4xf32>) -> tensor<2x2xf32>
%n34_0 = "stablehlo.select"(%p0, %a, %a) : (tensor<i1>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
%n35_0 = "stablehlo.if"(%p0) ({ stablehlo.return %a : tensor<4x4xf32> }, { "stablehlo.return"(%a) {mhlo.x} : (tensor<4x4xf32>) -> () }) : (tensor<i1>) -> tensor<4x4xf32>
"stablehlo.while"() ({ stablehlo.return %p0 : tensor<i1> }, { stablehlo.return }) {mhlo.x} : () -> ()
%n37_0 = "stablehlo.while"(%a) ({ ^bb0(%n37_x: tensor<4x4xf32>): stablehlo.return %p0 : tensor<i1> }, { ^bb0(%n37_y: tensor<4x4xf32>): stablehlo.return %n37_y : tensor<4x4xf32> }) {mhlo.x} : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n38_0 = "stablehlo.reduce"(%a, %s) ({ ^bb0(%n38_x: tensor<f32>, %n38_y: tensor<f32>): %n38_r = stablehlo.add %n38_x, %n38_y : tensor<f32> stablehlo.return %n38_r : tensor<f32> }) {dimensions = array<i64: 0>, mhlo.x} : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
%n39_0 = "stablehlo.reduce"(%a, %s) ({ ^bb0(%n39_x: tensor<f32>, %n39_y: tensor<f32>): %n39_r = stablehlo.subtract %n39_x, %n39_y : tensor<f32> stablehlo.return %n39_r : tensor<f32> }) {dimensions = array<i64>, mhlo.x} : (tensor<4x4xf32>, tensor<f32>) -> tensor<4x4xf32>
%n40_0 = "chlo.broadcast_add"(%a, %v) {broadcast_dimensions = array<i64: 1>} : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
%n41_0 = "chlo.broadcast_compare"(%a, %v) {comparison_direction = #chlo<comparison_direction LT>} : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xi1>
%n41_1 = "chlo.broadcast_select"(%n41_0, %a, %v) : (tensor<4x4xi1>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
%n42_0 = "chlo.constant"() {value = dense<1.0> : tensor<4xf32>} : () -> tensor<4xf32>
%n42_1 = "chlo.constant_like"(%a) {value = 1.0 : f32} : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n43_0 = "chlo.zeta"(%a, %a) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n43_1 = "chlo.polygamma"(%a, %a) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n43_2 = "chlo.next_after"(%a, %a) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
%n43_3 = "chlo.is_inf"(%a) : (tensor<4x4xf32>) -> tensor<4x4xi1>
%n43_4 = "chlo._asin_acos_kernel"(%z) : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
%n44_0 = "chlo.mulhi"(%sh, %sh) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
%n45_0:2 = "chlo.top_k"(%a) {k = 2, mhlo.x} : (tensor<4x4xf32>) -> (tensor<4x2xf32>, tensor<4x2xi32>)
%n46_0:2 = "chlo.scan"(%a, %v) ({ ^bb0(%n46_x: tensor<4xf32>, %n46_y: tensor<4xf32>): stablehlo.return %n46_x, %n46_y : tensor<4xf32>, tensor<4xf32> }) {dimension = 0, is_reverse = true, is_associative = true, scan_dim_size = 4, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>} : (tensor<4x4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>)
%n47_0:2 = "chlo.scan"(%a, %v) ({ ^bb0(%n47_x: tensor<4xf32>, %n47_y: tensor<4xf32>): stablehlo.return %n47_x, %n47_y : tensor<4xf32>, tensor<4xf32> }) {dimension = 0, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>} : (tensor<4x4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>)
%n48_0 = sdy.constant dense<1.0> : tensor<4xf32>
%n48_1 = sdy.reshard %a <@mesh, [{"x", ?}p1, {"y":(1)2}], replicated={"y":(2)2}> : tensor<4x4xf32>
sdy.sharding_group %a group_id=3 : tensor<4x4xf32>
%n48_2 = sdy.propagation_barrier %a allowed_direction=BACKWARD : tensor<4x4xf32>
%n49_0 = sdy.sharding_constraint %a <mesh<["a"=2]>, [{}, {?}], unreduced={"a"}> : tensor<4x4xf32>
%n50_1 = sdy.reshard %a <@mesh, [{"x"}, {"y"}]> : tensor<4x4xf32>
%n50_0 = sdy.all_gather [{"x"}, {}] %n50_1 out_sharding=<@mesh, [{}, {"y"}]> : tensor<4x4xf32>
%n50_2 = sdy.all_slice [{"x"}, {}] %n50_0 out_sharding=<@mesh, [{"x"}, {"y"}]> : tensor<4x4xf32>
%n50_3 = sdy.all_to_all [{"y"}: 1->0] %n50_0 out_sharding=<@mesh, [{"y"}, {}]> : tensor<4x4xf32>
%n50_4 = sdy.collective_permute %n50_1 out_sharding=<@mesh, [{"y":(1)2}, {"x", "y":(2)2}]> : tensor<4x4xf32>
%n50_5 = sdy.all_reduce {"x"} %n50_0 out_sharding=<@mesh, [{}, {"y"}]> : tensor<4x4xf32>
%n50_6 = sdy.reduce_scatter [{"x"}, {}] %n50_0 out_sharding=<@mesh, [{"x"}, {"y"}]> : tensor<4x4xf32>
%n51_1 = sdy.reshard %a <@mesh, [{"x"}, {}]> : tensor<4x4xf32>
%n51_0 = sdy.sharded_to_unreduced [{"x"}, {}] %n51_1 out_sharding=<@mesh, [{}, {}], unreduced={"x"}> : tensor<4x4xf32>
%n51_2 = sdy.replicated_to_unreduced {"y"} %n51_1 out_sharding=<@mesh, [{"x"}, {}], unreduced={"y"}> : tensor<4x4xf32>
%n52_0 = "sdy.named_computation"(%a) ({ ^bb0(%n52_x: tensor<4x4xf32>): sdy.return %n52_x : tensor<4x4xf32> }) {name = "f", mhlo.x, in_shardings = #sdy.sharding_per_value<[<@mesh, [{}, {}]>]>, out_shardings = #sdy.sharding_per_value<[<@mesh, [{}, {}]>]>} : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n52_1 = "sdy.named_computation"(%a) ({ ^bb0(%n52_x: tensor<4x4xf32>): sdy.return %n52_x : tensor<4x4xf32> }) {name = "f"} : (tensor<4x4xf32>) -> tensor<4x4xf32>
"sdy.manual_computation"() ({ sdy.return }) {mhlo.x, manual_axes = #sdy<manual_axes{}>, in_shardings = #sdy.sharding_per_value<[]>, out_shardings = #sdy.sharding_per_value<[]>} : () -> ()
%e1 = stablehlo.negate %a : tensor<4x4xf32>
%n54_0 = "sdy.data_flow_edge"(%e1) {sharding = #sdy.sharding<@mesh, [{}, {}]>} : (tensor<4x4xf32>) -> tensor<4x4xf32>
%e2 = stablehlo.negate %v : tensor<4xf32>
%n54_1 = "sdy.data_flow_edge"(%e2) : (tensor<4xf32>) -> tensor<4xf32>
%e3 = stablehlo.negate %a : tensor<4x4xf32>
%n55_0 = "sdy.func_data_flow_edge"(%e3) : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n56_x = stablehlo.reshape %a : (tensor<4x4xf32>) -> tensor<1x4x4xf32>
%n56_0 = stablehlo.convolution(%n56_x, %n56_x) dim_numbers = [b, 0, f]x[o, i, 0]->[f, b, 0], window = {stride = [2], pad = [[-1, 6]], lhs_dilate = [3], rhs_dilate = [4], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x1x2xf32>
%n57_0 = stablehlo.pad %v, %s, low = [-1], high = [2], interior = [1] : (tensor<4xf32>, tensor<f32>) -> tensor<8xf32>
%n57_1 = stablehlo.transpose %a, dims = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
%n57_2 = stablehlo.reverse %a, dims = [1] : tensor<4x4xf32>
%n57_3 = stablehlo.concatenate %v, %v, dim = 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
%n57_4 = stablehlo.iota dim = 1 : tensor<4x4xf32>
%n57_5 = stablehlo.broadcast_in_dim %v, dims = [1] : (tensor<4xf32>) -> tensor<4x4xf32>
%n57_6 = stablehlo.compare GE, %s, %s, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
%n57_7 = stablehlo.select %n57_6, %a, %a : tensor<i1>, tensor<4x4xf32>
%n57_8 = stablehlo.dynamic_slice %v, %i, sizes = [2] : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
%n57_9 = stablehlo.dot_general %a, %v, contracting_dims = [0] x [0], precision = [DEFAULT, HIGH] : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
%n58_c = stablehlo.convert %v : (tensor<4xf32>) -> tensor<4xi32>
%n58_0:2 = stablehlo.reduce(%v init: %s), (%n58_c init: %i) across dimensions = [0] : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>) reducer(%n58_x: tensor<f32>, %n58_y: tensor<f32>) (%n58_k: tensor<i32>, %n58_l: tensor<i32>) { stablehlo.return %n58_y, %n58_k : tensor<f32>, tensor<i32> }
%n59_0 = sdy.manual_computation(%v) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%n59_x: tensor<2xf32>) { sdy.return %n59_x : tensor<2xf32> } : (tensor<4xf32>) -> tensor<4xf32>
return }