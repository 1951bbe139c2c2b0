"""The saving group: how long --save-every holds training up, against torch.save with fsync."""

import json
import os
import random
import statistics
import subprocess
import time
from itertools import pairwise
from typing import NamedTuple

from harness import Failure, Harness, least
from tables import Row, Table

EVERY = 8
LENGTH = 256


class Step(NamedTuple):
    number: int
    ended_at: float
    seconds: float  # Of the compiled step alone.


def train(harness: Harness, *words: object) -> list[Step]:
    """Times each line of the metrics as it arrives."""
    data = harness.scratch / "tokens"
    data.write_bytes(random.Random(0).randbytes(1 << 14))
    command = [harness.tools / "kerf", "train", harness.file_of(harness.config("llama-20m"))]
    options = ["--data", data, "--token-type", "uint8", "--threads", 1, "--quiet", *words]
    options += ["--batch-size", 1, "--seq-len", harness.length(LENGTH), "--metrics", "/dev/stdout"]
    env = os.environ | {"KERF_CACHE_DIR": str(harness.scratch / "cache")}
    steps = []
    with subprocess.Popen(
        list(map(str, command + options)), stdout=subprocess.PIPE, env=env
    ) as run:
        for line in run.stdout or []:
            if line.startswith(b"{"):
                figures = json.loads(line)
                steps.append(Step(figures["step"], time.perf_counter(), figures["seconds"]))
    if run.returncode != 0:
        raise Failure(f"kerf train ended with status {run.returncode}", "see its error above")
    return steps


def stalls(steps: list[Step]) -> list[float]:
    """For each save, all the time between steps until the next one."""
    gaps = {b.number: b.ended_at - a.ended_at - b.seconds for a, b in pairwise(steps)}
    saves = range(EVERY, steps[-1].number, EVERY)
    return [sum(gaps[saved + later] for later in range(1, EVERY + 1)) for saved in saves]


def measure(harness: Harness) -> Table:
    folder, count = harness.scratch / "saved", EVERY * (harness.rounds + 2)
    saves = ["--save", folder, "--save-every", EVERY, "--overwrite"]
    first, *later = stalls(train(harness, "--steps", count, *saves))
    size = sum(path.stat().st_size for path in folder.rglob("*.safetensors"))
    peer = harness.peer("torch_saving.py", size, harness.scratch / "saved.pt", harness.rounds)
    theirs = least([peer], lambda run: 1e3 * float(run.report["seconds"]))
    rows = [
        Row("Stall of the first save", "ms", 1e3 * first, "torch.save", theirs),
        Row("Stall of a later save", "ms", 1e3 * statistics.median(later), "torch.save", theirs),
    ]
    return Table(rows, [f"The checkpoint has {size / 2**20:.0f} MiB."])
