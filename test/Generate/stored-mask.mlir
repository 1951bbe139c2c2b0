// A buffer whose values are a causal band is recognised, and any other is refused.
//
// RUN: rm -rf %t && mkdir %t && cd %t && cp %s model.mlir
// DEFINE: %{table} = 'table=[[(7 * v * v + 5 * d * v + d) %% 11 / 9 - 0.5 for d in range(4)] for v in range(19)]'
// RUN: %tensors write weights %{table} 'mask=[[0.0 if 0 <= q - k < 3 else -1e999 for k in range(8)] for q in range(8)]'
// The keys arrive split along their vectors, which the cache holds whole.
// RUN: echo '{"table": [null, "x"]}' > map
// RUN: %python %S/Inputs/continues.py model.mlir 4 8 "--prefill-chunk 2" "--mesh x=2 --layout-map map"
// RUN: %tensors write weights %{table} 'mask=[[0.0 if k <= q or k == 5 else -1e999 for k in range(8)] for q in range(8)]'
// RUN: %exits 1 kerf plan --decode model.mlir | grep 'not known to hide all later tokens'

!x = tensor<4x8x4xf32>
!table = tensor<19x4xf32>
!mask = tensor<8x8xf32>
module attributes {kerf.weights = "weights"} {
  func.func @main(%ids: tensor<4x8xi64> {kerf.input = "input_ids"}, %table: !table {kerf.param = "table"},
                  %mask: !mask {kerf.param = "mask", kerf.buffer}) -> tensor<4x8x19xf32> {
    %x = kerf.gather "vd,bs->bsd" %table[%ids] : (!table, tensor<4x8xi64>) -> !x
    %q = kerf.elementwise neg %x : !x
    %a = kerf.attention "bsd,btd,bte,st->bse" %q, %x, %x mask %mask scale 4.0 : (!x, !x, !x, !mask) -> !x
    %l = kerf.einsum "bsd,vd->bsv" %a, %table : (!x, !table) -> tensor<4x8x19xf32>
    return %l : tensor<4x8x19xf32>
  }
}
