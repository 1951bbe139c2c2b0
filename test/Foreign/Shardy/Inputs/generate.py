"""Writes the folders beside this file: JAX's IR, its inputs and its results. Needs JAX 0.10."""

import os
from pathlib import Path

os.environ["JAX_NUM_CPU_DEVICES"] = "6"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from jax import P, lax  # noqa: E402
from jax.sharding import AxisType, Mesh  # noqa: E402
from safetensors.numpy import save_file  # noqa: E402

DEVICES = np.array(jax.devices())
GRID = Mesh(DEVICES.reshape(2, 3), ("a", "b"))
SQUARE = Mesh(DEVICES[:4].reshape(2, 2), ("data", "model"))
LINE = Mesh(DEVICES[:4], ("i",))
DRAW = np.random.default_rng(0)


def normal(*shape):
    return DRAW.normal(size=shape).astype("f4")


def write(name, function, *args):
    folder = Path(__file__).parent / name
    folder.mkdir(exist_ok=True)
    function = jax.jit(function)
    (folder / "model.mlir").write_text(function.lower(*args).as_text())
    results = jax.tree.leaves(function(*args))
    for file, prefix, values in (("inputs", "input", args), ("expected", "output", results)):
        tensors = {f"{prefix}_{i}": np.array(value, order="C") for i, value in enumerate(values)}
        save_file(tensors, folder / f"{file}.safetensors")


@jax.shard_map(mesh=GRID, in_specs=P("a", "b"), out_specs=P("a", "b"))
def each_collective(x):
    return (
        lax.pmin(x, "a") + lax.axis_index("b"),
        lax.all_gather(x, "b", axis=1, tiled=True),
        lax.psum_scatter(x, "b", tiled=True),
        lax.all_to_all(x, "b", 0, 1, tiled=True),
        lax.ppermute(x, "b", [(0, 2), (1, 0)]),
    )


@jax.shard_map(mesh=LINE, in_specs=P("i"), out_specs=P("i"), check_vma=False)
def in_groups(x):
    regular = lax.psum(x, "i", axis_index_groups=[[0, 2], [1, 3]])
    return regular, lax.all_gather(x, "i", axis_index_groups=[[0, 3], [2, 1]])


@jax.shard_map(in_specs=(P("data"), P()), out_specs=P(), axis_names={"data"})
def nested(x, w):
    @jax.shard_map(in_specs=P(None, "model"), out_specs=P(), axis_names={"model"})
    def squares(y):
        return lax.psum((y * y).sum(1), "model")

    return lax.psum(squares(jnp.tanh(x @ w) + lax.axis_index("data")), "data")


def explicit(x, up, down):
    x = x * lax.rsqrt(jnp.mean(x * x, axis=1, keepdims=True) + 1e-6)
    return jnp.dot(jnp.tanh(x @ up), down, out_sharding=P("data"))


write("collectives", each_collective, normal(6, 6))
write("groups", in_groups, normal(8, 3))
with jax.set_mesh(SQUARE):
    write("nested", nested, normal(4, 8), normal(8, 6))
with jax.set_mesh(SQUARE.update(axis_types=(AxisType.Explicit,) * 2)):
    specs = {(4, 8): P("data"), (8, 6): P(None, "model"), (6, 8): P("model")}
    write("explicit", explicit, *(jax.device_put(normal(*s), spec) for s, spec in specs.items()))
