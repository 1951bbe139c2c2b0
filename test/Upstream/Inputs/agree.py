"""agree.py MODEL.mlir [--seeds N] [--mesh MESH] [--layouts FILE] [--only run|back] [-- OPTION...]

The answers are those of MODEL compiled by LLVM's own tools or, if it has kerf ops, of `kerf run` on
one rank. On N random layouts and on those given, they must be matched by `kerf run` with the
OPTIONs, and by the program that --kerf-to-upstream hands back.

An input named `special...` has NaN, infinities and zeros in it, and one named `index...` is 0 to 3.
"""

import argparse
import json
import math
import random
import struct
import subprocess
import tempfile
from pathlib import Path

import stock
import tensors

DTYPES = {"f32": "F32", "f64": "F64", "i64": "I64", "i32": "I32", "i1": "BOOL"}


def draw(tensor, rng):
    element = tensor.type.element
    if element == "i1" or tensor.name.startswith("index"):
        return rng.randrange(2 if element == "i1" else 4)
    if element[0] == "i":
        return rng.choice((-1, 1)) * rng.randrange(2, 2 ** rng.choice((4, int(element[1:]) - 1)))
    if tensor.name.startswith("special") and rng.random() < 0.3:
        return rng.choice((math.nan, math.inf, -math.inf, 0.0, -0.0, 0.5, -1.5, 2.5))
    return rng.randrange(-512, 512) / 256


def save(path, arguments, given):
    header, body = {}, b""
    for tensor in arguments:
        shape, values = given[tensor.name]
        data = struct.pack(f"<{len(values)}{stock.CODES[tensor.type.element]}", *values)
        span = [len(body), len(body) + len(data)]
        dtype = DTYPES[tensor.type.element]
        header[tensor.name] = {"dtype": dtype, "shape": shape, "data_offsets": span}
        body += data
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)


def random_layouts(program, rng):
    layouts = {}
    for tensor in program.arguments + program.results:
        if tensor.view["shape"] and rng.random() < (0.8 if tensor in program.arguments else 0.3):
            dims = layouts[tensor.name] = [[] for _ in tensor.view["shape"]]
            for axis in rng.sample("ab", rng.choice((1, 2))):
                rng.choice(dims).append(axis)
    used = {axis for dims in layouts.values() for axes in dims for axis in axes}
    return layouts if len(used) == 2 or not layouts else random_layouts(program, rng)


def check(who, actual, expected):
    for name, (shape, values) in expected.items():
        assert actual[name][0] == shape, f"{who}: {name} has the shape {actual[name][0]}"
        for at, (got, wanted) in enumerate(zip(actual[name][1], values, strict=True)):
            assert stock.is_near(got, wanted, 5e-5), f"{who}: {name}[{at}] is {got}, not {wanted}"


def main(args, scratch):
    inputs, outputs, layout_map = (scratch / name for name in ("in", "out", "map.json"))

    def run(*options):
        files = ["--inputs", inputs, "--weights", inputs, "--outputs", outputs]
        subprocess.run(["kerf", "run", args.model, *options, *files], check=True)
        return tensors.read(outputs)

    def hand_back(*passes):
        return stock.tool("kerf-opt", args.model, *passes, "--kerf-to-upstream")

    rng, text, given = random.Random(0), args.model.read_text(), {}
    has_kerf_ops = "= kerf." in text
    original = stock.Program(hand_back("--kerf-parallelize") if has_kerf_ops else text, scratch)
    for tensor in original.arguments:
        shape = tensor.view["shape"]
        given[tensor.name] = shape, [draw(tensor, rng) for _ in range(math.prod(shape))]
    save(inputs, original.arguments, given)
    expected = run() if has_kerf_ops else original.run(given)

    chosen = [json.loads(args.layouts.read_text())] if args.layouts else []
    for layouts in chosen + [random_layouts(original, rng) for _ in range(args.seeds)]:
        layout_map.write_text(json.dumps(layouts))
        print(json.dumps(layouts), flush=True)
        if args.only != "back":
            options = ["--mesh", args.mesh, "--layout-map", layout_map, *args.options]
            check("kerf run", run(*options), expected)
        if args.only != "run":
            text = hand_back(f"--kerf-parallelize=mesh={args.mesh} layout-map={layout_map}")
            check("handed back", stock.Program(text, scratch).run(given), expected)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--mesh", default="a=2,b=3")
    parser.add_argument("--layouts", type=Path)
    parser.add_argument("--only", choices=("run", "back"))
    parser.add_argument("options", nargs="*")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_intermixed_args(), Path(folder))
