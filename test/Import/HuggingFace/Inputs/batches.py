"""batches.py PATTERN [OPTION...] [-- TRAINING_OPTION...]

Runs and trains the cases of test/Models/hf-batches whose names match, and compares the logits, the
loss and the gradient's norm with transformers'.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from itertools import takewhile
from pathlib import Path

from checkpoint import copy_logits, copy_with

MODELS = Path(__file__).resolve().parents[3] / "Models"
BATCHES = MODELS / "hf-batches"


def check(name, case, options, scratch):
    model, outputs, expected = scratch / "model", scratch / "outputs", scratch / "expected"
    batch, report = BATCHES / f"{case['batch']}.safetensors", scratch / "report"
    copy_with(MODELS / "hf" / case["model"], model, case["edit"])
    copy_logits(BATCHES / "expected.safetensors", name, expected)

    shared = list(takewhile("--".__ne__, options))
    files = ["--inputs", batch, "--outputs", outputs]
    subprocess.run(["kerf", "run", model, *shared, *files], check=True)
    subprocess.run(["compare-tensors", outputs, expected, "1e-5"], check=True)

    step = ["--data", batch, "--steps", "1", "--dropout", "off", "--quiet", "--report", report]
    subprocess.run(
        ["kerf", "train", model, *shared, *options[len(shared) + 1 :], *step], check=True
    )
    figures = json.loads(report.read_text())
    for own, key in (("losses", "loss"), ("grad_norms", "grad_norm")):
        assert math.isclose(figures[own][0], case[key], rel_tol=2e-5), (figures[own], case[key])


cases = json.loads((BATCHES / "cases.json").read_text())
names = [name for name in cases if re.fullmatch(sys.argv[1], name)]
assert names, "no case matches"
for name in names:
    print(name, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        check(name, cases[name], sys.argv[2:], Path(scratch))
