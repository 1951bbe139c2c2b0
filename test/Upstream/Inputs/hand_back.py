"""hand_back.py FOLDER MESH [OPTION=VALUE...] runs a model of test/Models as it is handed back.

The forward pass must give PyTorch's outputs. With the option `train`, the step must give the loss,
the gradients and the next weights of `kerf train`, which other tests compare with PyTorch. If
$MPIRUN is set, the program is handed back with MPI's calls, and runs under that command.
"""

import array
import json
import math
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import on_mpi
import stock
import tensors

RATE = 0.5


def read_weights(path):
    weights = {}
    with zipfile.ZipFile(path) as archive:
        for table in (name for name in archive.namelist() if name.endswith("_config.json")):
            for name, entry in json.loads(archive.read(table))["config"].items():
                data = archive.read(f"{table.rpartition('/')[0]}/{entry['path_name']}")
                shape = [size["as_int"] for size in entry["tensor_meta"]["sizes"]]
                weights[name] = shape, array.array("f", data)
    return weights


def check(actual, expected, tolerance, prefix=""):
    assert expected
    scale = max(math.hypot(*values) for _, values in expected.values())
    for name, (shape, values) in expected.items():
        assert actual[prefix + name][0] == shape, name
        distance = math.dist(actual[prefix + name][1], values)
        assert distance <= tolerance * scale, f"{prefix}{name} is off by {distance / scale}"


def check_step(program, given, command, scratch):
    settings = {"clip_norm": math.inf, "eps": 1, "1 - beta1": 0.1, "1 - beta2": 0.001}
    settings["1 - lr * (weight_decay or 0.01)"] = 1 - RATE * 0.01
    settings["lr / (1 - beta1 ^ step)"] = RATE / 0.1
    settings["1 / (1 - beta2 ^ step) ^ 0.5"] = 0.001**-0.5
    for tensor in program.arguments:
        shape = tensor.view["shape"]
        if tensor.name not in given:
            given[tensor.name] = shape, [settings.get(tensor.name, 0)] * math.prod(shape)
    results = program.run(given)

    report, gradients, saved, weights = (scratch / name for name in ("r.json", "g", "s", "w"))
    options = ["--steps", "1", "--lr", str(RATE), "--eps", "1", "--report", report]
    subprocess.run([*command, *options, "--save-grads", gradients, "--save", saved], check=True)
    subprocess.run(["kerf", "export", saved, "-o", weights], check=True)
    check(results, {"loss": ([], json.loads(report.read_text())["losses"])}, 2e-5)
    check(results, tensors.read(gradients), 2e-5, "gradient/")
    check(results, tensors.read(weights), 2e-5, "next/")


def main(folder, mesh, options, scratch):
    model = folder / "model.pt2"
    stock.tool("kerf", "import", model, "-o", scratch / "model.mlir")
    split = "--kerf-parallelize=" + " ".join([f"mesh={mesh}"] * bool(mesh) + options)
    runner, form = (on_mpi, "=mpi=openmpi") if "MPIRUN" in os.environ else (stock, "")
    text = stock.tool("kerf-opt", scratch / "model.mlir", split, "--kerf-to-upstream" + form)
    assert "kerf." not in text and "dist." not in text
    program, given = runner.Program(text, scratch), read_weights(model)
    print(*sorted({call.kind for call in program.calls if isinstance(call, stock.Collective)}))
    print(*program.grids)

    if "train" in options:
        data = folder / "batch.safetensors"
        command = ["kerf", "train", model, "--data", data]
        return check_step(program, given | tensors.read(data), command, scratch)
    results = program.run(given | tensors.read(folder / "inputs.safetensors"))
    tolerance = 4e-2 if "precision=bf16" in options else 2e-5
    return check(results, tensors.read(folder / "expected.safetensors"), tolerance)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), sys.argv[2].strip("-"), sys.argv[3:], Path(temporary))
