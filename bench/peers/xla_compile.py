"""xla_compile.py CONFIG BATCH LENGTH FSDP TP [FILE]: times XLA on a Llama's f32 training step.

The layers are unrolled, and the devices are XLA's make-believe CPUs. Only shapes exist: nothing is
allocated, and the step never runs. With FILE, the step's StableHLO is written there, and a second
compile counts the bytes that a device sends. The last line of the output is the report.
"""

# mypy: disable-error-code="import-not-found"

import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from hlo_bytes import bytes_sent

CONFIG = json.loads(Path(sys.argv[1]).read_text())
BATCH, LENGTH, FSDP, TP = map(int, sys.argv[2:6])

# XLA reads these as it is imported. The last two make it log each pass's time.
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_NUM_CPU_DEVICES"] = str(FSDP * TP)
os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "0"
os.environ["TF_CPP_VMODULE"] = "hlo_pass_pipeline=1"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax import Array  # noqa: E402

Tree = dict[str, Any]

PARTITIONERS = ("shardy-xla", "spmd-partitioning")
WIDTH, HEADS = CONFIG["hidden_size"], CONFIG["num_attention_heads"]
HEAD_SIZE, KEY_HEADS = WIDTH // HEADS, CONFIG["num_key_value_heads"]
MESH = jax.make_mesh((FSDP, TP), ("fsdp", "tp"), axis_types=(jax.sharding.AxisType.Auto,) * 2)


def layout(*axes: str | None) -> Any:
    return jax.NamedSharding(MESH, jax.P(*axes))


def weight_shapes() -> Tree:
    def widening(outputs: int) -> Any:
        return jax.ShapeDtypeStruct((outputs, WIDTH), "float32", sharding=layout("tp", "fsdp"))

    def narrowing(inputs: int) -> Any:
        return jax.ShapeDtypeStruct((WIDTH, inputs), "float32", sharding=layout("fsdp", "tp"))

    gain = jax.ShapeDtypeStruct((WIDTH,), "float32", sharding=layout())
    keys, inner = widening(KEY_HEADS * HEAD_SIZE), CONFIG["intermediate_size"]
    attention = dict(gain=gain, query=widening(WIDTH), key=keys, value=keys, out=narrowing(WIDTH))
    mlp = dict(gain=gain, gate=widening(inner), up=widening(inner), down=narrowing(inner))
    layers = [dict(attention=attention, mlp=mlp)] * CONFIG["num_hidden_layers"]
    table = widening(CONFIG["vocab_size"])
    return dict(table=table, layers=layers, gain=gain, head=table)


# Activations are held to Megatron's layouts, which the partitioner otherwise strays from.
def whole(x: Array) -> Array:
    return jax.lax.with_sharding_constraint(x, layout("fsdp"))


def split(x: Array) -> Array:
    return jax.lax.with_sharding_constraint(x, layout("fsdp", None, "tp"))


def product(x: Array, matrix: Array) -> Array:
    return jnp.tensordot(x, matrix, (2, 1))


def normalize(x: Array, gain: Array) -> Array:
    return whole(gain * (x * jax.lax.rsqrt(jnp.mean(x * x, axis=2, keepdims=True) + 1e-6)))


def attend(w: Tree, x: Array, cosines: Array, sines: Array, hidden: Array) -> Array:
    def heads(name: str) -> Array:
        return split(product(x, w[name])).reshape(BATCH, LENGTH, -1, HEAD_SIZE)

    def rotate(t: Array) -> Array:
        first, second = t[..., : HEAD_SIZE // 2], t[..., HEAD_SIZE // 2 :]
        return cosines * t + sines * jnp.concatenate((-second, first), axis=3)

    shared = (rotate(heads("key")), heads("value"))
    key, value = (t.repeat(HEADS // KEY_HEADS, axis=2) for t in shared)
    logits = jnp.einsum("nshe,nthe->nhst", rotate(heads("query")), key) / HEAD_SIZE**0.5
    mixed = jnp.einsum("nhst,nthe->nshe", jax.nn.softmax(logits + hidden), value)
    return whole(product(split(mixed.reshape(BATCH, LENGTH, WIDTH)), w["out"]))


def feed_forward(w: Tree, x: Array) -> Array:
    gated = jax.nn.silu(split(product(x, w["gate"]))) * split(product(x, w["up"]))
    return whole(product(gated, w["down"]))


def loss_of(weights: Tree, tokens: Array, labels: Array) -> Array:
    rates = jnp.tile(1e4 ** -jnp.linspace(0, 1, HEAD_SIZE // 2, endpoint=False), 2)
    angles = jnp.outer(jnp.arange(LENGTH), rates).reshape(LENGTH, 1, HEAD_SIZE)
    tables = jnp.cos(angles), jnp.sin(angles), (1 - jnp.tri(LENGTH)) * -1e30
    x = whole(jnp.take(weights["table"], tokens, axis=0))
    for layer in weights["layers"]:
        x += attend(layer["attention"], normalize(x, layer["attention"]["gain"]), *tables)
        x = whole(x + feed_forward(layer["mlp"], normalize(x, layer["mlp"]["gain"])))
    logits = split(product(normalize(x, weights["gain"]), weights["head"]))
    # A mask keeps the vocabulary split, where a lookup would gather it.
    chosen = jnp.where(labels[..., None] == jnp.arange(CONFIG["vocab_size"]), logits, 0)
    return jnp.mean(jax.nn.logsumexp(logits, axis=2) - chosen.sum(axis=2))


def step(state: list[Tree], count: Array, tokens: Array, labels: Array) -> tuple[list[Tree], Array]:
    weights, means, squares = state
    loss, gradients = jax.value_and_grad(loss_of)(weights, tokens, labels)
    means = jax.tree.map(lambda old, g: old + 0.1 * (g - old), means, gradients)
    squares = jax.tree.map(lambda old, g: old + 0.001 * (g * g - old), squares, gradients)
    size, scale = 1e-3 / (1 - 0.9**count), (1 - 0.999**count) ** -0.5

    def update(weight: Array, mean: Array, square: Array) -> Array:
        return weight * (1 - 1e-5) - size * mean / (jnp.sqrt(square) * scale + 1e-8)

    return [jax.tree.map(update, weights, means, squares), means, squares], loss


@contextmanager
def logging_to(file: IO[str]) -> Iterator[None]:
    original = os.dup(2)
    os.dup2(file.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)


def pass_seconds(log: str, name: str) -> float:
    times = re.findall(rf"pass: {name} time: [^(]*\((\d+) us", log)
    if not times:
        sys.exit(f"jax {jax.__version__} logs no time for the pass '{name}'; 0.10.2 does")
    return sum(map(int, times)) / 1e6


def partitioned_hlo(lowered: Any) -> str:
    with tempfile.TemporaryDirectory() as folder:
        lowered.compile({"xla_dump_to": folder, "xla_dump_hlo_pass_re": PARTITIONERS[1]})
        return next(Path(folder).glob(f"*after_{PARTITIONERS[1]}*.txt")).read_text()


def main() -> None:
    state = [weight_shapes()] * 3
    count = jax.ShapeDtypeStruct((), "float32", sharding=layout())
    tokens = jax.ShapeDtypeStruct((BATCH, LENGTH), "int32", sharding=layout("fsdp"))
    results = jax.tree.map(lambda each: each.sharding, (state, count))
    function = jax.jit(step, out_shardings=results, donate_argnames="state")
    with tempfile.TemporaryFile("w+") as log:
        with logging_to(log):
            start = time.perf_counter()
            lowered = function.lower(state, count, tokens, tokens)
            middle = time.perf_counter()
            lowered.compile()
            end = time.perf_counter()
        log.seek(0)
        text = log.read()
    report = {
        "versions": {"jax": jax.__version__},
        "lower_seconds": middle - start,
        "compile_seconds": end - middle,
        "partition_seconds": sum(pass_seconds(text, name) for name in PARTITIONERS),
    }
    if sys.argv[6:]:
        Path(sys.argv[6]).write_text(lowered.as_text())
        report["bytes_sent"] = bytes_sent(partitioned_hlo(lowered))
    print(json.dumps(report))


if __name__ == "__main__":
    main()
