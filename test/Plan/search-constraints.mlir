// Only the meshes with the axis that a constraint names are searched.
// RUN: kerf plan %s --auto --devices 4 --json \
// RUN:   | %expect "len(search['best']) == 5" "all(b['options']['mesh']['tp'] > 1 for b in search['best'])"
// RUN: kerf plan %s --auto --devices 4 --mesh tp=1 --json | %expect "mesh['tp'] == 1"
// RUN: kerf plan %s --auto --devices 1 --json | %expect "len(search['best']) == 1"

// RUN: sed 's/\[tp, _\]/[a, _]/' %s > %t.unknown.mlir
// RUN: %exits 1 kerf plan %t.unknown.mlir --auto --devices 4 > %t.said
// CHECK:      error: a constraint of the model names the mesh axis 'a', but --auto does not know what that axis is for
// CHECK-NEXT: note: its axes are {{.*}}; use those in the constraints, or give --mesh in place of --auto
// RUN: sed 's/\[tp, _\]/[dp, tp]/' %s > %t.two.mlir
// RUN: %exits 1 kerf plan %t.two.mlir --auto --devices 3 >> %t.said
// CHECK-NEXT: error: the model's constraints name 'dp'{{.*}}'tp', but no plan for 3 devices gives ranks to each such axis
// CHECK-NEXT: note: use another number of devices, or let --mesh give an axis the size 1
// RUN: FileCheck %s < %t.said

func.func @main(%x: tensor<16x8xf32> {kerf.input = "x"}, %w: tensor<4x8xf32> {kerf.param = "w"})
    -> tensor<16x4xf32> {
  %h = kerf.elementwise tanh %x : tensor<16x8xf32>
  %rows = dist.constraint %h to #dist.layout<[tp, _]> : tensor<16x8xf32>
  %y = kerf.einsum "bd,fd->bf" %rows, %w : (tensor<16x8xf32>, tensor<4x8xf32>) -> tensor<16x4xf32>
  return %y : tensor<16x4xf32>
}
