"""matches.py MODEL MESH... [-- OPTION...]

Runs MODEL on each mesh ("-" is one rank). The outputs must be those of expected.safetensors beside
it, and the collectives that the run issued must add up to the plan's bytes. The run and the plan
share the formula for those bytes and the arena's size, so neither is checked against the hardware.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path


def check(model, mesh, options, scratch):
    outputs, report = scratch / "outputs.safetensors", scratch / "report.json"
    files = ["--inputs", model.parent / "inputs.safetensors", "--outputs", outputs]
    command = ["kerf", "run", model, "--mesh", mesh, *options, *files, "--report", report]
    subprocess.run(command, check=True)

    tolerance = "4e-2" if "bf16" in options else "2e-5"
    expected = model.parent / "expected.safetensors"
    subprocess.run(["compare-tensors", outputs, expected, tolerance], check=True)

    plan = json.loads(report.read_text())
    for key in ("bytes_sent_per_rank", "peak_bytes_per_rank"):
        assert abs(plan["measured"][key] - plan[key]) < 1e-3, f"{key} differs from the plan"


words = [*sys.argv[1:], "--"]
end = words.index("--")
assert end > 1, "no mesh was given"
for mesh in words[1:end]:
    print(mesh, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(words[0]), mesh.strip("-"), words[end + 1 : -1], Path(scratch))
