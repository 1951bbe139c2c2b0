"""generate.py [--all FOLDER] [GROUP...]

Writes what JAX prints and computes for the expressions in functions.txt. Those that start with `*`
go beside this file, for the tests. With --all, every expression goes to FOLDER, and so does its
gradient as JAX prints it. test/Foreign/StableHLO/Inputs/like_jax.py runs either kind of folder.
"""

import argparse
import json
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import jax.scipy.special as jsp
import numpy as np
from jax import lax, nn, random
from safetensors.numpy import save_file

HERE = Path(__file__).parent
MODULES = dict(np=np, jax=jax, jnp=jnp, jsp=jsp, lax=lax, nn=nn, random=random)
PER_MODEL = 16


def make_tensors():
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.normal(size=shape).astype(np.float32)

    def below(end):
        return rng.integers(0, end, (6, 5)).astype(np.int32)

    s = [0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, np.inf, -np.inf, np.nan, 1e-8, -1e-20, 3e9]
    s = np.array([*s, -3e9, 1e30, 300.7, -129.2, 0.999, 7, -3, 20, 1e19], np.float32)
    a = [0, 1, -1, 7, -7, 2**31 - 1, -(2**31), -(2**31), 100, -100, 12345678, -9, 255, 128, 3]
    a = np.array([*a, 65536, 5, -2], np.int32)
    b = np.array([0, 0, 0, 2, 2, -1, -1, 1, 31, 32, 33, -4, 7, 8, -128, 16, 15, 3], np.int32)
    tensors = dict(x=normal(6, 5), y=normal(6, 5), z=normal(6, 4, 5), w=normal(5, 7))
    tensors |= dict(m=normal(6, 7, 8, 2), i=below(6), j=below(5))
    tensors |= dict(p=normal(6, 5) > 0, q=normal(6, 5) > 0, h=normal(6, 5).astype(jnp.bfloat16))
    tensors |= dict(s=s, t=np.roll(s, 5)[::-1].copy(), a=a, b=b)
    tensors |= dict(u=a.view(np.uint32), v=b.view(np.uint32))
    return tensors | dict(key=np.array([123, 4_000_000_000], np.uint32))


TENSORS = make_tensors()


def names_in(*expressions):
    words = set(re.findall(r'(?<![\w."])[a-z]+(?![\w"])(?!=[^=])', " ".join(expressions)))
    return [name for name in TENSORS if name in words]


def weights_in(expression):
    return [name for name in names_in(expression) if name in "xyzwm"]


def values(expression, tensors):
    leaves = jax.tree.leaves(eval(expression, MODULES | tensors))
    return [part for x in leaves for part in ((x.real, x.imag) if jnp.iscomplexobj(x) else (x,))]


def score(expression, tensors):
    floats = (x for x in values(expression, tensors) if x.dtype == jnp.float32)
    return sum((jnp.sin(x).sum() for x in floats), jnp.float32(0))


def gradients(expression, tensors):
    weights = {name: tensors[name] for name in weights_in(expression)}
    return jax.tree.leaves(jax.grad(lambda own: score(expression, tensors | own))(weights))


def has_gradient(expression):
    if not weights_in(expression) or set(names_in(expression)) & set("sth"):
        return False
    try:
        jax.eval_shape(lambda tensors: gradients(expression, tensors), TENSORS)
    except (NotImplementedError, ValueError, TypeError):
        return False
    return "grad" not in expression


def save(folder, text, sources, **files):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.mlir").write_text(text)
    (folder / "sources.json").write_text(json.dumps(sources, indent=1) + "\n")
    for stem, tensors in files.items():
        arrays = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
        save_file(arrays, folder / f"{stem}.safetensors")


def numbered(prefix, items, start=0):
    return {f"{prefix}_{number}": item for number, item in enumerate(items, start)}


def write_forward(folder, expressions, compute):
    names, sources = names_in(*expressions), []

    def model(*arguments):
        results = [(e, compute(e, dict(zip(names, arguments, strict=True)))) for e in expressions]
        sources[:] = [e for e, own in results for _ in own]
        return [x for _, own in results for x in own]

    inputs = [TENSORS[name] for name in names]
    lowered = jax.jit(model, keep_unused=True).lower(*inputs)
    files = dict(inputs=numbered("input", inputs))
    files["expected"] = numbered("output", lowered.compile()(*inputs))
    save(folder, lowered.as_text(), numbered("output", sources), **files)


def write_training(folder, expressions):
    """Each expression has weights of its own, and gives one logit."""
    owners = [(e, name) for e in expressions for name in weights_in(e)]

    def model(scale, *weights):
        fixed, given = jax.tree.map(jnp.asarray, TENSORS), dict(zip(owners, weights, strict=True))
        own = [score(e, fixed | {n: given[e, n] for n in weights_in(e)}) for e in expressions]
        return scale * jnp.stack([*own, jnp.float32(0)])

    scale, weights = np.array([[0.01], [0.02]], np.float32), [TENSORS[name] for _, name in owners]
    expected = jax.jit(jax.grad(lambda w: -nn.log_softmax(model(scale, *w))[:, -1].mean()))(weights)
    save(
        folder,
        jax.jit(model, keep_unused=True).lower(scale, *weights).as_text(),
        numbered("input", [e for e, _ in owners], 1),
        inputs={"input_0": scale, "labels": np.full(2, len(expressions), np.int64)},
        weights=numbered("input", weights, 1),
        expected=numbered("input", expected, 1),
    )


def write_example(folder):
    """The model of docs/stablehlo.md."""

    def mlp(x, params):
        return nn.gelu(x @ params["up"]) @ params["down"]

    x, params = TENSORS["x"], {"up": TENSORS["w"], "down": TENSORS["m"][0, :, :4, 0]}
    inputs = {"x": x} | {f"params.{name}": weight for name, weight in params.items()}
    files = dict(inputs=inputs, expected={"output_0": mlp(x, params)})
    jax.config.update("jax_traceback_in_locations_limit", 0)
    text = jax.jit(mlp).lower(x, params).as_text(debug_info=True)
    save(folder, text, {"output_0": "mlp"}, **files)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--all", type=Path)
    parser.add_argument("groups", nargs="*")
    options = parser.parse_args()
    if not options.all:
        write_example(HERE / "mlp")
    for section in (HERE / "functions.txt").read_text().split("\n\n"):
        title, *lines = section.splitlines()
        group, *notes = title.strip("[]").split()
        if options.groups and group not in options.groups:
            continue
        with jax.enable_x64("x64" in notes):
            if not options.all:
                chosen = [line[1:].strip() for line in lines if line.startswith("*")]
                if "trained" in notes:
                    write_training(HERE / group, chosen)
                elif chosen:
                    write_forward(HERE / group, chosen, values)
                continue
            every = [line.lstrip("* ") for line in lines]
            smooth = [] if "forward" in notes else list(filter(has_gradient, every))
            for at in range(0, len(every), PER_MODEL):
                folder, end = f"{options.all / group}-{at // PER_MODEL}", at + PER_MODEL
                write_forward(Path(folder), every[at:end], values)
                if smooth[at:end]:
                    write_forward(Path(f"{folder}-gradient"), smooth[at:end], gradients)
                    write_training(Path(f"{folder}-trained"), smooth[at:end])


main()
