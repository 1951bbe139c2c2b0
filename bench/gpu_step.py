"""The gpu group: the GPU kit's timed training steps, against PyTorch's on the same GPU."""

import subprocess
import sys

import nvcc
from harness import HERE, Failure, Harness, execute, gpu_steps
from tables import Figure, Row, Table, Unmeasured

NO_GPU = Unmeasured(
    "nvidia-smi finds no GPU here. `./dev gpu-kit` writes a folder for a machine that has one, "
    "where `./run --speed` takes these figures"
)
# The kit's name for each peer, its title, and the target.
PEERS = [("eager", "PyTorch, eager", 1.0), ("compile", "torch.compile", 0.9)]


def find_obstacle(harness: Harness) -> Unmeasured | None:
    try:
        gpus = execute("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").output
    except Failure:
        return NO_GPU
    if not gpus.strip():
        return NO_GPU
    if harness.is_small:
        return Unmeasured("the GPU kit has no small models. Leave out --small")
    compiler = nvcc.find()
    if isinstance(compiler, Unmeasured):
        return compiler
    harness.versions["nvcc"] = nvcc.version(compiler)
    return None


def read_times(lines: str) -> tuple[dict[tuple[str, str], Figure], list[str]]:
    """Each line has a model, a side, and then milliseconds or "-", and a remark."""
    times: dict[tuple[str, str], Figure] = {}
    notes = []
    for line in lines.splitlines():
        model, side, milliseconds, remark = line.split("\t", 3)
        if milliseconds == "-":
            times[model, side] = Unmeasured(remark)
        else:
            times[model, side] = float(milliseconds)
            notes.append(f"{model}, {side}: {remark}.")
    return times, notes


def run_kit(harness: Harness) -> str:
    # It outlives the run, because its logs explain a failure.
    kit = HERE.parent / "build" / "bench-gpu-kit"
    execute(HERE.parent / "test" / "GpuKit" / "make-kit", harness.tools, kit)
    # The kit's own deadline suits 16 cores, and this machine may have few.
    subprocess.run([kit / "run", "--speed", "--deadline", "3600"], stdout=sys.stderr, check=False)
    times = kit / "build" / "logs" / "times.tsv"
    if not times.exists():
        raise Failure("the GPU kit timed nothing", f"see the logs in {times.parent}")
    return times.read_text()


def measure(harness: Harness) -> Table:
    obstacle = find_obstacle(harness)
    times, notes = read_times("" if obstacle else run_kit(harness))
    absent = obstacle or Unmeasured("the GPU kit ended early")
    rows = []
    for model, batch, length in gpu_steps():
        work, ours = f"{model}, {batch} × {length:,} tokens", times.get((model, "kerf"), absent)
        for side, title, limit in PEERS:
            theirs = times.get((model, side), absent)
            rows.append(Row(work, "ms", ours, title, theirs, max_ratio=limit))
    return Table(rows, notes)
