"""like_jax.py FOLDER... [-- OPTION...]

Runs each folder that test/Models/jax/generate.py has written, or trains it if it has weights.
Integers must be JAX's and of its type. Floats must be close, with NaN and infinity in its places.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import tensors


def types_in(path):
    data = path.read_bytes()
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return {name: entry.get("dtype") for name, entry in header.items()}


def first_difference(actual, expected, dtype):
    tolerance = {"F32": 1e-4, "F64": 1e-11}.get(dtype, 0)
    sizes = sorted(abs(x) for x in expected if x and math.isfinite(x)) or [1]
    floor = tolerance * min(sizes[len(sizes) // 2], 1)
    for place, (a, e) in enumerate(zip(actual, expected, strict=True)):
        is_close = tolerance and math.isclose(a, e, rel_tol=tolerance, abs_tol=floor)
        if not (a == e or is_close or (math.isnan(a) and math.isnan(e))):
            return f"element {place} is {a}, not {e}"
    return None


def check(folder, options, results):
    model, inputs = folder / "model.mlir", folder / "inputs.safetensors"
    weights, answers = folder / "weights.safetensors", folder / "expected.safetensors"
    command = ["run", model, "--inputs", inputs, "--outputs", results]
    if weights.exists():
        command = ["train", model, "--parameters", "input_[1-9][0-9]*", "--weights", weights]
        command += ["--data", inputs, "--steps", "1", "--quiet", "--save-grads", results]
    sources = json.loads((folder / "sources.json").read_text())
    if subprocess.run(["kerf", *command, *options], check=False).returncode:
        return dict.fromkeys(sources.values(), "kerf failed")

    actual, types, wanted = tensors.read(results), types_in(results), types_in(answers)
    problems = dict.fromkeys(sources.values())
    for name, (shape, values) in tensors.read(answers).items():
        if name not in actual:  # A weight that the loss does not depend on.
            problem = "it is missing" if any(values) or not weights.exists() else None
        elif (types[name], actual[name][0]) != (wanted[name], shape):
            problem = f"it is {types[name]} of shape {actual[name][0]}"
        else:
            problem = first_difference(actual[name][1], values, wanted[name])
        problems[sources[name]] = problems[sources[name]] or problem
    return problems


words = [*sys.argv[1:], "--"]
end, outcomes = words.index("--"), []
for folder in map(Path, words[:end]):
    with tempfile.TemporaryDirectory() as scratch:
        for source, problem in check(folder, words[end + 1 : -1], Path(scratch) / "out").items():
            outcomes.append(not problem)
            if problem:
                print(f"{folder.name}: {source}: {problem}", flush=True)
print(f"{sum(outcomes)} of {len(outcomes)} agree")
sys.exit(not outcomes or not all(outcomes))
