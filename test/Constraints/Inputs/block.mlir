// A transformer block of two heads. constrain.py puts constraints on its values.
!x = tensor<4x5x8xf32>
!row = tensor<4x5xf32>
!heads = tensor<4x5x2x4xf32>
!scores = tensor<4x2x5x5xf32>
!fused = tensor<4x5x24xf32>
!logits = tensor<4x5x11xf32>
func.func @main(%x: !x {kerf.input = "x"}, %qkv: tensor<24x8xf32> {kerf.param = "qkv"},
                %out: tensor<8x8xf32> {kerf.param = "out"}, %bias: tensor<8xf32> {kerf.param = "bias"},
                %head: tensor<11x8xf32> {kerf.param = "head"}) -> (!logits {kerf.output = "logits"}) {
  %square = kerf.elementwise mul %x, %x : !x
  %sum = kerf.reduce sum %square dims [2] : (!x) -> !row
  %eighth = kerf.splat 0.125 : !row
  %mean = kerf.elementwise mul %sum, %eighth : !row
  %eps = kerf.splat 1.0e-5 : !row
  %safe = kerf.elementwise add %mean, %eps : !row
  %scale = kerf.elementwise rsqrt %safe : !row
  %scales = kerf.broadcast %scale dims [0, 1] : (!row) -> !x
  %normed = kerf.elementwise mul %x, %scales : !x
  %fused = kerf.einsum "bsd,fd->bsf" %normed, %qkv : (!x, tensor<24x8xf32>) -> !fused
  %q = kerf.slice %fused dim 2 from 0 : (!fused) -> !x
  %k = kerf.slice %fused dim 2 from 8 : (!fused) -> !x
  %v = kerf.slice %fused dim 2 from 16 : (!fused) -> !x
  %qs = kerf.reshape %q : (!x) -> !heads
  %ks = kerf.reshape %k : (!x) -> !heads
  %vs = kerf.reshape %v : (!x) -> !heads
  %scores = kerf.einsum "bshd,bthd->bhst" %qs, %ks : (!heads, !heads) -> !scores
  %weights = kerf.softmax %scores dims [3] : !scores
  %mixed = kerf.einsum "bhst,bthe->bshe" %weights, %vs : (!scores, !heads) -> !heads
  %joined = kerf.reshape %mixed : (!heads) -> !x
  %turned = kerf.transpose %out order [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %projected = kerf.einsum "bsf,fd->bsd" %joined, %turned : (!x, tensor<8x8xf32>) -> !x
  %biases = kerf.broadcast %bias dims [2] : (tensor<8xf32>) -> !x
  %biased = kerf.elementwise add %projected, %biases : !x
  %hidden = kerf.elementwise add %biased, %x : !x
  %logits = kerf.einsum "bsd,vd->bsv" %hidden, %head : (!x, tensor<11x8xf32>) -> !logits
  return %logits : !logits
}
