// Scatters give the same on uneven meshes, and as LLVM's own tools run their upstream form. The
// indices are 0 to 3, so many meet, and some are outside a table.
// RUN: %python %S/../Upstream/Inputs/agree.py %s --seeds 3

// A table that is split stays so. Only updates that the table has no dimension for are gathered.
// RUN: echo '{"table": ["a", "b", null]}' > %t.json
// RUN: kerf-opt %s --kerf-parallelize="mesh=a=2,b=2 layout-map=%t.json" | FileCheck %s --implicit-check-not="all_gather %%arg0"

// CHECK: kerf.scatter replace {{.*}} -> tensor<3x2x4xf32>
!table = tensor<5x3x4xf32>
!new = tensor<5x7x4xf32>
func.func @main(%table: !table {kerf.input = "table"}, %new: !new {kerf.input = "new"},
                %rows: tensor<7xi64> {kerf.input = "index"}, %each: tensor<5x7xi64> {kerf.input = "index2"},
                %flags: tensor<5x7xi1> {kerf.input = "flags"}, %counts: tensor<5x7xi32> {kerf.input = "counts"})
    -> (!table {kerf.output = "replaced"}, !table {kerf.output = "added"}, !table {kerf.output = "scaled"},
        !table {kerf.output = "peaks"}, tensor<3xi1> {kerf.output = "any"}, tensor<4x3xi32> {kerf.output = "totals"}) {
  %replaced = kerf.scatter replace "bnd,n->bvd" %new[%rows] into %table : (!new, tensor<7xi64>, !table) -> !table
  %added = kerf.scatter add "bnd,bn->bvd" %new[%each] into %table : (!new, tensor<5x7xi64>, !table) -> !table
  %scaled = kerf.scatter mul "mnd,mn,n->uvd" %new[%each, %rows] into %table
      : (!new, tensor<5x7xi64>, tensor<7xi64>, !table) -> !table
  %peaks = kerf.scatter max "bnd,bn->bvd" %new[%each] into %table : (!new, tensor<5x7xi64>, !table) -> !table
  %none = kerf.splat 0 : tensor<3xi1>
  %any = kerf.scatter add "mn,mn->v" %flags[%each] into %none : (tensor<5x7xi1>, tensor<5x7xi64>, tensor<3xi1>) -> tensor<3xi1>
  %totals = kerf.scatter_add "mn,mn,n->uv" %counts[%each, %rows] : (tensor<5x7xi32>, tensor<5x7xi64>, tensor<7xi64>) -> tensor<4x3xi32>
  return %replaced, %added, %scaled, %peaks, %any, %totals : !table, !table, !table, !table, tensor<3xi1>, tensor<4x3xi32>
}
