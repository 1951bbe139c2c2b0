// RUN: split-file %s %t
// RUN: kerf plan %t/open.mlir --json | %expect "inputs['input_1']['layout'] == [['a'], ['b']]"
// RUN: sed 's/{?}]>/{?}], replicated={"b"}>/' %t/open.mlir > %t/replicated.mlir
// RUN: kerf plan %t/replicated.mlir --json | %expect "inputs['input_1']['layout'] == [['a'], []]"
// RUN: kerf plan %t/priorities.mlir --json | %expect "inputs['input_0']['layout'] == [['b']]"
// RUN: kerf plan %t/group.mlir --json | %expect "outputs['output_1']['layout'] == [['a']]" "not collectives"
// RUN: kerf plan %t/callee.mlir --json | %expect "outputs['output_0']['layout'] == [['a']]"

//--- open.mlir
sdy.mesh @mesh = <["a"=2, "b"=2]>
func.func @main(%x: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}]>}, %y: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %0 = sdy.sharding_constraint %y <@mesh, [{"a"}, {?}]> : tensor<4x4xf32>
  %1 = stablehlo.add %x, %0 : tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

//--- priorities.mlir
sdy.mesh @mesh = <["a"=2, "b"=2]>
func.func @main(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = sdy.sharding_constraint %x <@mesh, [{"a"}p1]> : tensor<4xf32>
  %1 = sdy.sharding_constraint %x <@mesh, [{"b"}p0]> : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

//--- group.mlir
sdy.mesh @mesh = <["a"=2]>
func.func @main(%x: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %y: tensor<4xi32>)
    -> (tensor<4xf32>, tensor<4xi32>) {
  sdy.sharding_group %x group_id=0 : tensor<4xf32>
  sdy.sharding_group %y group_id=0 : tensor<4xi32>
  return %x, %y : tensor<4xf32>, tensor<4xi32>
}

//--- callee.mlir
sdy.mesh @mesh = <["a"=2]>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @f(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func private @f(%x: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
