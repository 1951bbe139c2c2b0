"""Writes each case beside this file: JAX's text, its inputs and JAX's answers.

Needs jax, flax and optax. No test runs it.
"""

from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from safetensors.numpy import save_file

DRAW = np.random.default_rng(0)


def normal(*shape):
    return DRAW.normal(size=shape).astype("f4")


def write(name, function, *args):
    folder = Path(__file__).parent / name
    folder.mkdir(exist_ok=True)
    compiled = jax.jit(function, keep_unused=True)
    (folder / "model.mlir").write_text(compiled.lower(*args).as_text())
    for file, prefix, values in ("inputs", "input", args), ("expected", "output", compiled(*args)):
        tensors = {f"{prefix}_{i}": np.array(x, order="C") for i, x in enumerate(values)}
        save_file(tensors, folder / f"{file}.safetensors")


def with_gradients(function, count):
    """The result, and the gradients of the first arguments."""

    def both(*args):
        result, pull_back = jax.vjp(lambda *first: function(*first, *args[count:]), *args[:count])
        return result, *pull_back(jnp.cos(result))

    return both


def norms(x, gain):
    weights = {"params": {"scale": gain, "bias": gain}}
    by_hand = gain * (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + 1e-5)
    scale = gain * jax.lax.rsqrt(x.var(-1, keepdims=True) + 0.5)
    folded = x * scale + (gain - x.mean(-1, keepdims=True) * scale)
    return nn.LayerNorm().apply(weights, x), nn.GroupNorm(2).apply(weights, x), by_hand, folded


def grouped(q, k, v):
    return jax.nn.dot_product_attention(q, k, v, is_causal=True, local_window_size=(2, 0))


def padded(q, k, v, real):
    mask = nn.combine_masks(nn.make_causal_mask(real), nn.make_attention_mask(real, real))
    return nn.dot_product_attention(q, k, v, mask=mask)


def biased(q, k, v, bias):
    return jax.nn.dot_product_attention(q, k, v, bias=bias, is_causal=True)


def shared(q, k, v):
    """The batch is longer than the queries, and all of it reads one memory."""
    return nn.dot_product_attention(q, *(jnp.broadcast_to(x, (len(q), *x.shape)) for x in (k, v)))


def losses(hidden, head, labels):
    logits = hidden @ head
    picked = jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], -1)[:, 0]
    return optax.softmax_cross_entropy(logits, jax.nn.one_hot(labels, 7)) - 2 * picked


def main():
    q, k, v = (normal(2, 5, 4, 2) for _ in range(3))
    real = np.array([[1, 1, 1, 0, 0], [0, 0, 1, 1, 1]], bool)
    # In the second sequence, this hides all that the first two queries could see.
    bias = np.where(real[:, None, None, :], normal(2, 1, 1, 5), np.finfo("f4").min)
    write("norms", norms, normal(2, 3, 8), normal(8))
    write("grouped", with_gradients(grouped, 3), q, k[:, :, :2], v[:, :, :2])
    write("padded", with_gradients(padded, 3), q, k, v, real)
    write("biased", with_gradients(biased, 3), q, k, v, bias)
    write(
        "losses",
        with_gradients(losses, 2),
        normal(4, 3),
        normal(3, 7),
        np.array([0, 6, 3, 3], "i4"),
    )
    write("shared", with_gradients(shared, 3), normal(7, 3, 2, 2), normal(4, 2, 2), normal(4, 2, 2))


if __name__ == "__main__":
    main()
