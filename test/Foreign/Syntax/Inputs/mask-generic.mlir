"builtin.module"() <{sym_name = "jit__lambda"}> ({
  "func.func"() <{arg_attrs = [{}], function_type = (tensor<f32>) -> tensor<101xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg3: tensor<f32>):
    %4 = "stablehlo.constant"() <{value = dense<"0x0100000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000010000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001"> : tensor<101xi1>}> : () -> tensor<101xi1>
    %5 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %6 = "func.call"(%4, %arg3, %5) <{callee = @_where}> : (tensor<101xi1>, tensor<f32>, tensor<i32>) -> tensor<101xf32>
    "func.return"(%6) : (tensor<101xf32>) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}, {}, {}], function_type = (tensor<101xi1>, tensor<f32>, tensor<i32>) -> tensor<101xf32>, res_attrs = [{}], sym_name = "_where", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<101xi1>, %arg1: tensor<f32>, %arg2: tensor<i32>):
    %0 = "stablehlo.convert"(%arg2) : (tensor<i32>) -> tensor<f32>
    %1 = "stablehlo.broadcast_in_dim"(%arg1) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<101xf32>
    %2 = "stablehlo.broadcast_in_dim"(%0) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<101xf32>
    %3 = "stablehlo.select"(%arg0, %1, %2) : (tensor<101xi1>, tensor<101xf32>, tensor<101xf32>) -> tensor<101xf32>
    "func.return"(%3) : (tensor<101xf32>) -> ()
  }) : () -> ()
}) {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} : () -> ()
