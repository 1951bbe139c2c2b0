"""The convolutions group: three image models on one thread, against PyTorch."""

import json
import statistics
from pathlib import Path

from harness import Failure, Harness
from tables import Row, Table, Unmeasured

STEPS = 5  # The first is a warm-up.


def time_kerf(harness: Harness, folder: Path, trains: bool) -> float:
    report, data = folder / "report.json", folder / "inputs.safetensors"
    forward = ["run", "--inputs", data, "--outputs", folder / "outputs.safetensors", "--repeat"]
    command, *options = ["train", "--data", data, "--quiet", "--steps"] if trains else forward
    harness.kerf(command, folder / "model.pt2", *options, STEPS, "--threads", 1, "--report", report)
    seconds: list[float] = json.loads(report.read_text())["measured"]["step_seconds"]
    if len(seconds) != STEPS:
        raise Failure(f"the report has {len(seconds)} steps, not {STEPS}", "run ./dev test")
    return statistics.median(seconds[1:])


def measure(harness: Harness) -> Table:
    # The peer also exports the models, so without it there is nothing to time.
    peer = harness.peer("torch_images.py", harness.scratch, STEPS, int(harness.is_small))
    if isinstance(peer, Unmeasured):
        return Table([Row("Image models", "s", peer, "PyTorch", peer)])
    rows = []
    for index, case in enumerate(peer.report["cases"]):
        folder = harness.scratch / f"images-{index}"
        ours = min(time_kerf(harness, folder, case["trains"]) for _ in range(harness.rounds))
        rows.append(Row(case["name"], "s", ours, "PyTorch", case["seconds"], max_ratio=0.9))
    return Table(rows)
