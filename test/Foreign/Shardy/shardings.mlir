// RUN: kerf-opt %s --split-input-file --kerf-lift-shardings --kerf-convert-shardy | FileCheck %s

// CHECK: dist.mesh = #dist.mesh<pp_ = 2, my_axis = 4, one = 1>
// CHECK-NOT: sdy
// CHECK: %arg0: tensor<8x8xf32> {dist.fixed, dist.layout = #dist.layout<[pp_, my_axis(2 by 1)]>, dist.seed = #dist.seed<sharding>}
// CHECK: dist.constraint %arg0 to #dist.layout<[my_axis(2 by 2), _]> open [1] replicated [pp_] priorities [1, 0]
// CHECK: dist.constraint %{{.*}} to #dist.layout<[_, pp_ * my_axis]> :
// CHECK: dist.constraint %{{.*}} to #dist.layout<[my_axis, pp_]> :
// CHECK: dist.constraint %{{.*}} to #dist.layout<[_, _]> :
module {
  sdy.mesh @mesh = <["pp"=2, "my-axis"=4, "one"=1]>
  sdy.mesh @flat = <["all"=8]>
  sdy.mesh @turned = <["x"=4, "y"=2], device_ids=[0, 4, 1, 5, 2, 6, 3, 7]>
  sdy.mesh @single = <[], device_ids=[3]>
  func.func @main(%x: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"pp", "one"}, {"my-axis":(2)2}]>})
      -> tensor<8x8xf32> {
    %0 = sdy.sharding_constraint %x <@mesh, [{"my-axis":(1)2}p1, {?}], replicated={"pp"}> : tensor<8x8xf32>
    %1 = sdy.reshard %0 <@flat, [{}, {"all"}]> : tensor<8x8xf32>
    %2 = kerf.elementwise tanh %1 {sdy.sharding = #sdy.sharding_per_value<[<@turned, [{"x"}, {"y"}]>]>} : tensor<8x8xf32>
    %3 = sdy.sharding_constraint %2 <@single, []> : tensor<8x8xf32>
    return %3 : tensor<8x8xf32>
  }
}

// -----

// The empty mesh leaves the mesh to the options.
// CHECK: module {
// CHECK-NEXT: @main(%arg0: tensor<8xf32>)
module {
  sdy.mesh @empty_mesh = <[]>
  func.func @main(%x: tensor<8xf32> {sdy.sharding = #sdy.sharding<@empty_mesh, [{}]>}) -> tensor<8xf32> {
    return %x : tensor<8xf32>
  }
}
