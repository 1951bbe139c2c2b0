"""Writes the seeds in Inputs/mlir with JAX.

Each is small, so that most mutations reach a converter.
"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 4)
jax.config.update("jax_traceback_in_locations_limit", 0)
mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("a", "b"))
rows = PartitionSpec("a")


def exchange(x):
    return lax.psum(x, "b") + lax.psum_scatter(lax.all_gather(x, "a", tiled=True), "a", tiled=True)


def pool(x):
    return lax.reduce_window(x, -np.inf, lax.max, (2, 2), (2, 1), "SAME").sum()


seeds = {
    "shapes": lambda x, i: jnp.concatenate([lax.pad(x, 0.0, [(1, -1, 1), (0, 0, 0)]), x.T[::-2]]),
    "indices": lambda x, i: (x.at[i].add(x[i]), lax.dynamic_update_slice(x, x[i[0]][None], i[:2])),
    "order": lambda x, i: (lax.top_k(x, 2), lax.sort((i, x[0]), num_keys=2), x.argmax(1)),
    "products": lambda x, i: lax.conv((x @ x)[None], x[:, :, None], (2,), "SAME"),
    "windows": lambda x, i: (jax.grad(pool)(x), x.cumsum(1)),
    "control": lambda x, i: lax.cond(i[0] > 0, jnp.sin, lambda x: lax.map(jnp.cos, x), x),
    "bits": lambda x, i: (
        lax.bitcast_convert_type(i.astype("u4") >> 9, "f4") + jax.nn.gelu(x, False)
    ),
    "sharded": lambda x, i: lax.with_sharding_constraint(x * x, NamedSharding(mesh, rows)),
    "manual": lambda x, i: jax.shard_map(exchange, mesh=mesh, in_specs=rows, out_specs=rows)(x),
}
for name, function in seeds.items():
    lowered = jax.jit(function).lower(np.zeros((4, 4), "f4"), np.zeros(4, "i4"))
    text = lowered.as_text(debug_info=name == "sharded")
    (Path(__file__).parent / "Inputs" / "mlir" / f"{name}.mlir").write_text(text)
