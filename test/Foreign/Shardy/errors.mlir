// RUN: kerf-opt %s --split-input-file --kerf-lift-shardings --kerf-convert-shardy --verify-diagnostics

// expected-error @+2 {{the module has GSPMD's 'mhlo.sharding', which names no mesh axes}}
// expected-note @+1 {{jax.config.update('jax_use_shardy_partitioner', True)}}
func.func @main(%x: tensor<4xf32> {mhlo.sharding = "{devices=[2]<=[2]}"}) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

sdy.mesh @mesh = <["a"=2]>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+2 {{the mesh has no axis 'b'}}
  // expected-note @+1 {{its axes are 'a'}}
  %0 = sdy.sharding_constraint %x <@mesh, [{"b"}]> : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

sdy.mesh @two = <["a"=2]>
// expected-error @+2 {{the meshes b=3 and a=2 have different numbers of devices}}
// expected-note @+1 {{separately}}
sdy.mesh @three = <["b"=3]>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

sdy.mesh @mesh = <["a"=2]>
func.func @main() -> tensor<ui32> {
  // expected-error @+2 {{'stablehlo.partition_id' works across devices along an axis that is not manual here}}
  // expected-note @+1 {{call it inside a shard_map that names the axis}}
  %0 = stablehlo.partition_id : tensor<ui32>
  return %0 : tensor<ui32>
}

// -----

sdy.mesh @mesh = <["a"=2]>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{the op has a tensor<3xf32>, where its operands and shardings give a tensor<2xf32>}}
  %0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"a"}]>] out_shardings=[<@mesh, [{"a"}]>]
      manual_axes={"a"} (%y: tensor<3xf32>) {
    sdy.return %y : tensor<3xf32>
  } : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
