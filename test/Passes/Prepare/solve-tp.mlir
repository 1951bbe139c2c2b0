// RUN: kerf-opt %s --split-input-file --kerf-seed-layouts=mesh=tp=4 --kerf-solve-tp | FileCheck %s

// An MLP is split by columns and then by rows. The input is left alone.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<2x8xf32>,
// CHECK-SAME: dist.layout = #dist.layout<[tp, _]>, dist.seed = #dist.seed<tp_solver>, kerf.param = "up_proj"
// CHECK-SAME: dist.layout = #dist.layout<[_, tp]>, dist.seed = #dist.seed<tp_solver>, kerf.param = "down_proj"
func.func @main(%x: tensor<2x8xf32>,
                %up: tensor<32x8xf32> {kerf.param = "up_proj"},
                %down: tensor<8x32xf32> {kerf.param = "down_proj"}) -> tensor<2x8xf32> {
  %h = kerf.einsum "bd,fd->bf" %x, %up : (tensor<2x8xf32>, tensor<32x8xf32>) -> tensor<2x32xf32>
  %a = kerf.elementwise tanh %h : tensor<2x32xf32>
  %y = kerf.einsum "bf,df->bd" %a, %down : (tensor<2x32xf32>, tensor<8x32xf32>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}

// -----

// Structure decides: the same model, with its names and arguments swapped, is split the same way.
// CHECK-LABEL: func.func @main
// CHECK-SAME: dist.layout = #dist.layout<[_, tp]>, {{[^}]*}} kerf.param = "up_proj"
// CHECK-SAME: dist.layout = #dist.layout<[tp, _]>, {{[^}]*}} kerf.param = "down_proj"
func.func @main(%x: tensor<2x8xf32>,
                %second: tensor<8x32xf32> {kerf.param = "up_proj"},
                %first: tensor<32x8xf32> {kerf.param = "down_proj"}) -> tensor<2x8xf32> {
  %h = kerf.einsum "bd,fd->bf" %x, %first : (tensor<2x8xf32>, tensor<32x8xf32>) -> tensor<2x32xf32>
  %a = kerf.elementwise tanh %h : tensor<2x32xf32>
  %y = kerf.einsum "bf,df->bd" %a, %second : (tensor<2x32xf32>, tensor<8x32xf32>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}

// -----

// Two key heads on four ranks take the major half of tp, and the query groups the minor half.
// CHECK-LABEL: func.func @main
// CHECK-SAME: dist.layout = #dist.layout<[tp(2 by 2), tp(2 by 1), _, _]>, {{[^}]*}} kerf.param = "q"
// CHECK-SAME: dist.layout = #dist.layout<[tp(2 by 2), _, _]>, {{[^}]*}} kerf.param = "kv"
// CHECK-SAME: dist.layout = #dist.layout<[_, tp(2 by 2), tp(2 by 1), _]>, {{[^}]*}} kerf.param = "o"
func.func @main(%x: tensor<6x16xf32>,
                %wq: tensor<2x2x4x16xf32> {kerf.param = "q"},
                %wkv: tensor<2x4x16xf32> {kerf.param = "kv"},
                %wo: tensor<16x2x2x4xf32> {kerf.param = "o"}) -> tensor<6x16xf32> {
  %q = kerf.einsum "sm,hgdm->shgd" %x, %wq
      : (tensor<6x16xf32>, tensor<2x2x4x16xf32>) -> tensor<6x2x2x4xf32>
  %kv = kerf.einsum "sm,hdm->shd" %x, %wkv
      : (tensor<6x16xf32>, tensor<2x4x16xf32>) -> tensor<6x2x4xf32>
  %a = kerf.attention "shgd,thd,the->shge" %q, %kv, %kv scale 0.5 causal
      : (tensor<6x2x2x4xf32>, tensor<6x2x4xf32>, tensor<6x2x4xf32>) -> tensor<6x2x2x4xf32>
  %y = kerf.einsum "shge,mhge->sm" %a, %wo
      : (tensor<6x2x2x4xf32>, tensor<16x2x2x4xf32>) -> tensor<6x16xf32>
  %residual = kerf.elementwise add %x, %y : tensor<6x16xf32>
  return %residual : tensor<6x16xf32>
}

// -----

// A fixed layout stands, even a replicated one.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg1: tensor<32x8xf32> {dist.fixed, kerf.param = "w"}
func.func @main(%x: tensor<2x8xf32>,
                %w: tensor<32x8xf32> {dist.fixed, kerf.param = "w"}) -> tensor<2x32xf32> {
  %y = kerf.einsum "bd,fd->bf" %x, %w : (tensor<2x8xf32>, tensor<32x8xf32>) -> tensor<2x32xf32>
  return %y : tensor<2x32xf32>
}
