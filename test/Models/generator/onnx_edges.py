"""ONNX graphs for the oldest and the newest opset, and for the ends of each type's range."""

import numpy as np
from onnx import TensorProto

from .onnx_graph import Graph
from .onnx_operators import reductions


def attention() -> Graph:
    g = Graph(23, by_reference=True)
    shapes = dict(q=(2, 4, 3, 4), k=(2, 2, 5, 4), v=(2, 2, 5, 3), x=(2, 3, 16), y=(2, 3, 8))
    q, k, v, x, y = (g.input(name, g.normal(*shape)) for name, shape in shapes.items())
    # The first query sees no key.
    keep = g.input("keep", np.array([[0, 0, 0, 0, 0], [1, 0, 1, 1, 0], [0, 1, 1, 0, 1]], bool))
    for mask in (None, keep, g.normal(4, 3, 5)):
        g.check(g.Attention(q, k, v, mask), g.Attention(q, k, v, mask, is_causal=1, scale=0.3))
        g.check(g.Attention(q, k, v, mask, softcap=0.7, is_causal=1))
    g.check(g.Attention(q, k, v, None, None, None, outputs=4)[3])
    for mode in (1, 2, 3):
        options = dict(softcap=2.0, qk_matmul_output_mode=mode, outputs=4)
        g.check(g.Max(g.Attention(q, k, v, keep, **options)[3], -99.0))
    g.check(g.Attention(q, k, v, softmax_precision=TensorProto.DOUBLE))
    heads = dict(q_num_heads=4, kv_num_heads=2, is_causal=1)
    g.check(*g.Attention(x, y, y, None, k, g.Neg(k), outputs=3, **heads))
    g.check(g.Attention(x, y, y, g.normal(3, 8), k, k, outputs=3, **heads)[0])

    places = g.input("places", np.array([[0, 1, 2], [5, 3, 0]]))
    for interleaved in (0, 1):
        tables = g.normal(6, 2), g.normal(6, 2)
        g.check(g.RotaryEmbedding(q, *tables, places, interleaved=interleaved))
        options = dict(num_heads=2, rotary_embedding_dim=6, interleaved=interleaved)
        g.check(g.RotaryEmbedding(x, g.normal(2, 3, 3), g.normal(2, 3, 3), **options))
    g.check(g.RMSNormalization(x, g.normal(16)))
    g.check(g.RMSNormalization(q, g.normal(3, 4), axis=2, epsilon=0.1))
    return g


def ranges() -> Graph:
    """Results that fit their type, though a step towards them does not."""
    g = Graph(by_reference=True)
    x, big = g.input("x", np.float32([-1, 1, 2])), g.input("big", np.float32([89, -89]))
    g.check(g.Celu(x, alpha=-2.0), g.Div(g.Cosh(big), 1e38), g.Div(g.Sinh(big), 1e38))
    # Only the last digits are compared, which an f32 would lose.
    i, pick = g.input("i", np.array([[2**26 + 1, 1]])), np.array([[1], [0]])
    whole = (g.Gemm(i, pick), g.Gemm(i, pick, [5], alpha=3.0, beta=2.0), g.Pow(i, 1.0))
    g.check(*(g.Mod(y, 10) for y in (*whole, g.ReduceL2(g.Gather(i, [0], axis=1)))))
    return g


def halves() -> Graph:
    """The same for f16, which onnxruntime computes in f32."""
    g = Graph()
    x, near = g.input("x", np.float16([[300, 400]])), g.input("near", np.float16([11.5, -11.5]))
    large = g.input("large", np.float16([40000, 50000]))
    results = [g.Gemm(x, x, transB=1, alpha=0.125), g.Mean(large, large), g.ReduceLogSum(large)]
    results += [g.Sum(large, large, g.Neg(large)), g.LpNormalization(large, p=1)]
    results += [g.Cosh(near), g.Sinh(near)]
    g.check(*results)
    return g


EDGES = {
    "attention": attention,
    "halves": halves,
    "ranges": ranges,
    "reductions-13": lambda: reductions(13),
}
