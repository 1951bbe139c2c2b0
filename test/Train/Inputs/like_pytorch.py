"""like_pytorch.py FOLDER PLAN...

Five steps under each plan (options in one word) must give PyTorch's gradients, losses, gradient
norms and weights, and send and allocate what was planned.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import tensors
from training import distance

case = Path(sys.argv[1])
expected = json.loads((case / "training.json").read_text())
OPTIMIZER = "--lr 0.01 --weight-decay 0.1 --clip-norm 1".split()
OPTIMIZER += expected.get("options", "--betas 0.9,0.95 --eps 1e-6").split()


def compare_tensors(scratch):
    gradients, wanted = tensors.read(scratch / "grads"), tensors.read(case / "grads.safetensors")
    assert gradients.keys() == wanted.keys()
    for name, (shape, values) in wanted.items():
        assert gradients[name][0] == shape, name
        if name in expected["zero_grads"]:
            assert math.hypot(*gradients[name][1]) < 1e-5, name
        else:
            assert distance(gradients[name][1], values) < 1e-4, name

    subprocess.run(["kerf", "export", "saved", "-o", "trained"], cwd=scratch, check=True)
    files = [tensors.read(path) for path in (scratch / "trained", case / "trained.safetensors")]
    assert distance(*([x for name in wanted for x in file[name][1]] for file in files)) < 2e-4
    for buffer in files[1].keys() - wanted.keys() if "options" in expected else []:
        assert distance(*(file[buffer][1] for file in files)) < 1e-4, buffer


def check(model, options, scratch):
    files = ["--data", case / "batch.safetensors", "--save-grads", "grads", "--save", "saved"]
    command = ["kerf", "train", case / model, *options, *OPTIMIZER, *files, "--quiet"]
    command += ["--metrics", "metrics"]
    subprocess.run([*command, "--steps", "5", "--report", "report"], cwd=scratch, check=True)
    report = json.loads((scratch / "report").read_text())
    for key in ("bytes_sent_per_rank", "peak_bytes_per_rank"):
        assert math.isclose(report["measured"][key], report[key]), f"{key} differs from the plan"

    error = distance(report["losses"], expected["losses"])
    if "bf16" in options:
        assert 1e-5 < error < 3e-2, error
        return
    assert error < 1e-4, error
    assert distance(report["grad_norms"], expected["grad_norms"]) < 5e-4
    compare_tensors(scratch)
    lines = (scratch / "metrics").read_text().splitlines()
    for line, scalars in zip(lines, expected.get("scalars", []), strict=False):
        assert math.dist(json.loads(line).get("outputs", {}).values(), scalars) < 1e-3, line


assert sys.argv[2:], "no plan was given"
for plan in sys.argv[2:]:
    print(plan, flush=True)
    for model in ["model.pt2", "model.core.pt2"][: 2 if "options" in expected else 1]:
        with tempfile.TemporaryDirectory() as scratch:
            check(model, plan.split(), Path(scratch))
