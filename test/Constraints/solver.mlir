// The solver splits this weight by rows, unless its input is asked to be split on the other side.
// RUN: sed 's/c, /x, /; /= dist.constraint/d' %s > %t.mlir
// RUN: kerf plan %t.mlir --mesh tp=2 --json | %expect "layout('w') == [['tp'], []]"
// RUN: kerf plan %s --mesh tp=2 --json \
// RUN:   | %expect "layout('w') == [[], ['tp']]" "calls('all_gather') == 0" "calls('all_reduce') == 1"
func.func @main(%x: tensor<8x64xf32> {kerf.input = "x"}, %w: tensor<4x64xf32> {kerf.param = "w"})
    -> tensor<8x4xf32> {
  %c = dist.constraint %x to #dist.layout<[_, tp]> : tensor<8x64xf32>
  %y = kerf.einsum "bd,fd->bf" %c, %w : (tensor<8x64xf32>, tensor<4x64xf32>) -> tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}
