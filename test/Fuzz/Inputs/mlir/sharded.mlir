#loc1 = loc("x")
module @jit__lambda attributes {mhlo.num_partitions = 4 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=2, "b"=2]> {stablehlo.mesh = {axes = [{name = "a", size = 2 : i64}, {name = "b", size = 2 : i64}]}} loc(#loc)
  func.func public @main(%arg0: tensor<4x4xf32> loc("x")) -> (tensor<4x4xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.multiply %arg0, %arg0 : tensor<4x4xf32> loc(#loc2)
    %1 = sdy.sharding_constraint %0 <@mesh, [{"a"}, {}]> : tensor<4x4xf32> loc(#loc3)
    return %1 : tensor<4x4xf32> loc(#loc4)
  } loc(#loc)
} loc(#loc)
#loc = loc(unknown)
#loc2 = loc("jit(<lambda>)/mul")
#loc3 = loc("jit(<lambda>)/sharding_constraint")
#loc4 = loc("jit(<lambda>)")
