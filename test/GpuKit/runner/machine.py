"""What this machine has. It is asked before the build, which then leaves out what cannot run."""

import os
import subprocess
from typing import NamedTuple


class Gpu(NamedTuple):
    name: str
    capability: str
    driver: str


def find_gpus() -> list[Gpu]:
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return [Gpu(*line.rsplit(", ", 2)) for line in listing.stdout.splitlines() if ", " in line]


def count_visible(gpus: list[Gpu]) -> int:
    """nvidia-smi ignores CUDA_VISIBLE_DEVICES."""
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None:
        return len(gpus)
    return min(len(gpus), sum(entry not in ("", "-1") for entry in chosen.split(",")))


def count_cores() -> int:
    return len(os.sched_getaffinity(0))


def peer_python() -> str:
    return os.environ.get("PEER_PYTHON") or "python3"
