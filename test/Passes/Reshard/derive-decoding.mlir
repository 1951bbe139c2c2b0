// RUN: kerf-opt %s --kerf-derive-decoding="chunk=2 longest-chunk=2" | FileCheck %s
// RUN: kerf-opt %s --kerf-derive-decoding=prefills=true | FileCheck %s --check-prefix=PREFILL
// RUN: kerf-opt %s --kerf-derive-decoding --kerf-attach-sampler | FileCheck %s --check-prefix=STEP
// RUN: not kerf-opt %s --kerf-attach-sampler 2>&1 | grep 'run kerf-derive-decoding first'
// RUN: sed 's/ causal window 3 :/ :/' %s | not kerf-opt --kerf-derive-decoding 2>&1 \
// RUN:   | grep "'kerf.attention' is not causal"
// RUN: sed 's/elementwise tanh .e/scan %%e dim 1/' %s | not kerf-opt --kerf-derive-decoding 2>&1 \
// RUN:   | grep "'kerf.scan' joins the positions"
// RUN: sed 's/elementwise tanh .e/scan %%e dim 0/' %s | not kerf-opt --kerf-derive-decoding 2>&1 \
// RUN:   | grep "'kerf.scan' joins the rows"

// Each row looks up its own positions, and the ring holds the window and a chunk.
// CHECK:      %[[KEYS:arg[0-9]]]: tensor<2x4x8xf32> {{[^%]*}} kerf.state = "cache.0.keys"
// CHECK:      kerf.gather "zb,a->ab" {{.*}} -> tensor<4x8xf32>
// CHECK:      %[[NEXT:.*]] = kerf.scatter replace "bsd,bs->btd" {{.*}} into %[[KEYS]]
// CHECK:      kerf.attention {{.*}}, %[[NEXT]], {{.*}} mask {{.*}} key_range
// CHECK:      return %[[NEXT]], {{.*}} tensor<2x2x11xf32>

// PREFILL-COUNT-2: kerf.scatter replace
// PREFILL-NOT:     kerf.attention

// STEP:     kerf.state = "input_ids"{{.*}} kerf.state = "positions"
// STEP-NOT: kerf.output

!ids = tensor<2x16xi64>
!x = tensor<2x16x8xf32>
!table = tensor<11x8xf32>
!logits = tensor<2x16x11xf32>
func.func @main(%ids: !ids {kerf.input = "input_ids"}, %table: !table {kerf.param = "table"},
                %places: tensor<16x8xf32> {kerf.param = "places"}) -> (!logits {kerf.output = "logits"}) {
  %e = kerf.gather "vd,bs->bsd" %table[%ids] : (!table, !ids) -> !x
  %t = kerf.elementwise tanh %e : !x
  %p = kerf.broadcast %places dims [1, 2] : (tensor<16x8xf32>) -> !x
  %x = kerf.elementwise add %t, %p : !x
  %a = kerf.attention "bsd,btd,bte->bse" %x, %x, %x scale 0.5 causal window 3 : (!x, !x, !x) -> !x
  %l = kerf.einsum "bsd,vd->bsv" %a, %table : (!x, !table) -> !logits
  return %l : !logits
}
