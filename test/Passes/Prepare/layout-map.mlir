// RUN: split-file %s %t
// DEFINE: %{seed} = kerf-opt %t/model.mlir --kerf-seed-layouts
// RUN: %{seed}='mesh=m=2 layout-map=%t/good.json' | FileCheck %s
// RUN: %{seed}='mesh=m=2 layout-map=%t/typo.json' 2>&1 | FileCheck %s --check-prefix=TYPO
// RUN: not %{seed}='mesh=m=2 layout-map=%t/rank.json' 2>&1 | FileCheck %s --check-prefix=RANK
// RUN: not %{seed}='mesh=m=2 layout-map=%t/tie.json' 2>&1 | FileCheck %s --check-prefix=TIE
// RUN: not %{seed}='mesh=tp=2 layout-map=%t/good.json' 2>&1 | FileCheck %s --check-prefix=AXIS
// RUN: not %{seed}=mesh=m=2 2>&1 | FileCheck %s --check-prefix=IDLE
// RUN: not %{seed}=mesh=tp=0 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: %{seed}=mesh=dp=8 2>&1 | FileCheck %s --check-prefix=BATCH
// RUN: %{seed}=mesh=tp=2 | not kerf-opt --kerf-seed-layouts=mesh=tp=4 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OTHER

// The map speaks of the 8x4 tensor in the file, which is now 4 heads of 2 rows.
// CHECK: dist.mesh = #dist.mesh<m = 2>
// CHECK: %arg1: tensor<4x2x4xf32> {dist.fixed, dist.layout = #dist.layout<[m, _, _]>,
// CHECK-SAME: dist.seed = #dist.seed<layout_map ".*weight">
// CHECK-SAME: %arg2: tensor<8xf32> {kerf.param = "q.bias"}
// CHECK-SAME: -> (tensor<4x4xf32> {dist.fixed, dist.layout = #dist.layout<[_, m]>,

// TYPO: warning: pattern 'q.wieght' matches no parameter, input or output
// TYPO: note: a pattern must match a whole name; the nearest is 'q.weight'
// RANK: error: pattern 'q.*' gives 2 dimensions, but 'q.bias' has 1 (shape 8)
// TIE: error: 'q.weight' and 'head' are tied, but 'q.weight' gives [m, _] and 'head' gives [_, m]
// AXIS: error: the layout of '.*weight' uses axis 'm', which the mesh lacks
// AXIS: note: the mesh's axes are 'tp'
// IDLE: error: mesh axis 'm' splits nothing: it has no built-in role, and there is no layout map
// ZERO: error: mesh axis 'tp' has size 0
// BATCH: warning: dp=8 is more than the batch size, 4, so some ranks do no useful work
// OTHER: error: the module is annotated for the mesh tp=2, not tp=4

//--- model.mlir
#heads = #kerf.view<shape = [8, 4], start = [0, 0], dims = [0, 0, 1], steps = [2, 1, 1]>
func.func @main(%x: tensor<4x4xf32>,
                %w: tensor<4x2x4xf32> {kerf.param = "q.weight", kerf.aliases = ["head"], kerf.view = #heads},
                %b: tensor<8xf32> {kerf.param = "q.bias"})
    -> (tensor<4x4xf32> {kerf.output = "y"}) {
  return %x : tensor<4x4xf32>
}
//--- good.json
{".*weight": ["m", null], "y": [null, "m"]}
//--- typo.json
{"q.wieght": ["m", null]}
//--- rank.json
{"q.*": ["m", null]}
//--- tie.json
{"q.weight": ["m", null], "head": [null, "m"]}
