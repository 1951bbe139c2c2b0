"""answers.py FOLDER VARIANT [OPTION...]

Runs a directory of test/Models/hf with the config of that variant, or of "all", and compares the
logits with transformers'.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from checkpoint import copy_logits, copy_with, keep_layers


def check(folder, name, changes, options, scratch):
    model, outputs, expected = scratch / "model", scratch / "outputs", scratch / "expected"
    copy_with(folder, model, changes)
    if "num_hidden_layers" in changes:
        keep_layers(model / "model.safetensors", changes["num_hidden_layers"])
    copy_logits(folder / "expected.safetensors", name, expected)

    files = ["--inputs", folder / "inputs.safetensors", "--outputs", outputs]
    subprocess.run(["kerf", "run", model, *options, *files], check=True)
    is_rounded = "bfloat16" in (model / "config.json").read_text() and "f32" not in options
    tolerance = "4e-2" if is_rounded else "1e-5"
    subprocess.run(["compare-tensors", outputs, expected, tolerance], check=True)


folder, wanted = Path(sys.argv[1]), sys.argv[2]
variants = json.loads((folder / "variants.json").read_text())
for name in variants if wanted == "all" else [wanted]:
    print(name, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        check(folder, name, variants[name], sys.argv[3:], Path(scratch))
