"""Writes the folders beside this file: what JAX prints for a few functions, and its answers."""

import inspect
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax
from safetensors.numpy import save_file

jax.config.update("jax_traceback_in_locations_limit", 0)
DRAW = np.random.default_rng(0)


def normal(*shape):
    return 0.4 * DRAW.normal(size=shape).astype("f4")


def write(name, function, *args, open_sizes=None, named=False):
    folder = Path(__file__).parent / name
    folder.mkdir(exist_ok=True)
    compiled = jax.jit(function, keep_unused=True)
    given = export.symbolic_args_specs(args, open_sizes) if open_sizes else args
    lowered = export.export(compiled)(*given) if open_sizes else compiled.lower(*given)
    text = lowered.mlir_module() if open_sizes else lowered.as_text(debug_info=named)
    (folder / "model.mlir").write_text(text)

    inputs = {f"input_{i}": leaf for i, leaf in enumerate(jax.tree.leaves(args))}
    if named or open_sizes:
        tree = dict(zip(inspect.signature(function).parameters, args, strict=True))
        leaves = jax.tree.leaves_with_path(tree)
        inputs = {jax.tree_util.keystr(path, simple=True, separator="."): v for path, v in leaves}
    outputs = {f"output_{i}": leaf for i, leaf in enumerate(jax.tree.leaves(compiled(*args)))}
    for file, tensors in (("inputs", inputs), ("expected", outputs)):
        arrays = {key: np.array(value, order="C") for key, value in tensors.items()}
        save_file(arrays, folder / f"{file}.safetensors")


class Block(nn.Module):
    @nn.compact
    def __call__(self, x, _):
        return x + nn.Dense(8, name="down")(jnp.tanh(nn.Dense(12, name="up")(x))), None


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        stack = nn.scan(Block, variable_axes={"params": 0}, split_rngs={"params": True}, length=4)
        return stack(name="layers")(x, None)[0]


def forward(x, params):
    return Net().apply({"params": params}, x)


def step(x, params):
    loss, grads = jax.value_and_grad(lambda params: (forward(x, params) ** 2).mean())(params)
    return loss, jax.tree.map(lambda weight, grad: weight - grad, params, grads)


def control(x, w):
    def trip(i, x):
        x = lax.cond(i % 2 == 0, lambda: x + 1, lambda: x - 1)
        return lax.fori_loop(0, i + 1, lambda j, x: jnp.tanh(x @ w[(i + j) % 3]), x)

    y = lax.fori_loop(0, 3, trip, x)
    y = lax.while_loop(lambda c: c[0] < 1, lambda c: (c[0] + 0.5, jnp.sin(c[1])), (0.0, y))[1]
    return lax.switch(x.argmax() % 3, [jnp.cos, jnp.log, jnp.negative], y * y + 1)


def recurrent(x, w):
    def trip(state, row):
        state = jnp.tanh(row + state @ w)
        return state, state

    states = lax.scan(trip, jnp.zeros_like(x[:, 0]), x.swapaxes(0, 1))[1].swapaxes(0, 1)
    return jnp.cumsum(states, 1)[:, 1:], states.reshape(-1, 2) * jnp.arange(x.shape[1]).sum()


batch = normal(6, 8)
shapes = jax.eval_shape(Net().init, jax.random.key(0), batch)["params"]
weights = jax.tree.map(lambda leaf: normal(*leaf.shape), shapes)
write("scanned", forward, batch, weights, named=True)
write("step", step, batch, weights)
write("control", control, normal(4, 6), normal(3, 6, 6))
write("open", recurrent, normal(3, 5, 4), normal(4, 4), open_sizes=("b, s, 4", None))
