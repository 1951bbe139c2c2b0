#!/bin/sh
# attention.sh BATCH LENGTH HEADS SIZE FUNCTION EPS prints attention and a norm as an export spells
# them. HEADS times SIZE is 8.
x="tensor<$1x$2x4xf32>" w="tensor<8x4xf32>" flat="tensor<$1x$2x8xf32>"
heads="tensor<$1x$2x$3x$4xf32>" scores="tensor<$1x$3x$2x$2xf32>"
cat << END
module attributes {kerf.version = 1 : i64} {
  func.func @main(%x: $x {kerf.input = "x"}, %w: $w {kerf.param = "q"}) -> $flat {
    %0 = kerf.einsum "bsi,oi->bso" %x, %w : ($x, $w) -> $flat
    %1 = kerf.reshape %0 : ($flat) -> $heads
    %2 = kerf.einsum "bshd,bthd->bhst" %1, %1 : ($heads, $heads) -> $scores
    %3 = kerf.softmax %2 dims [3] : $scores
    %4 = kerf.einsum "bhst,bthd->bshd" %3, %1 : ($scores, $heads) -> $heads
    %5 = kerf.reshape %4 : ($heads) -> $flat
    %6 = kerf.elementwise mul %5, %5 : $flat
    %eps = kerf.splat $6 : $flat
    %7 = kerf.elementwise add %6, %eps : $flat
    %8 = kerf.elementwise sqrt %7 : $flat
    %9 = kerf.elementwise $5 %8 : $flat
    return %9 : $flat
  }
}
END
