"""The cpu group: the 20M Llama's training step, its memory and its start, against PyTorch."""

import json
import random
import statistics
import struct
import tempfile
from pathlib import Path

from harness import Failure, Harness, least
from tables import Figure, Row, Table

BATCH, LENGTH = 8, 128
STEPS = 6  # The first is a warm-up.
MIB = 1 << 20


def write_matrices(path: Path, matrices: dict[str, list[int]], length: int) -> Path:
    """A safetensors file of integers, in rows of `length`."""
    header, body = {}, b""
    for name, values in matrices.items():
        span = [len(body), len(body) + 8 * len(values)]
        shape = [len(values) // length, length]
        header[name] = {"dtype": "I64", "shape": shape, "data_offsets": span}
        body += struct.pack(f"<{len(values)}q", *values)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)
    return path


def write_batch(path: Path, names: list[str], length: int, vocabulary: int) -> Path:
    """A matrix of random tokens under each name."""
    draw = random.Random(0)
    tokens = {name: draw.choices(range(vocabulary), k=BATCH * length) for name in names}
    return write_matrices(path, tokens, length)


def median_step(harness: Harness, *train: object) -> tuple[float, int]:
    """The seconds of a step of `kerf train`, and its peak resident bytes."""
    path = harness.scratch / "report.json"
    done = harness.kerf(*train, "--steps", STEPS, "--report", path)
    report = json.loads(path.read_text())
    if not report["losses"][-1] < report["losses"][0]:
        raise Failure(f"the loss does not fall: {report['losses']}", "run ./dev test")
    return statistics.median(report["measured"]["step_seconds"][1:]), done.resident_bytes


class Comparison:
    def __init__(self, harness: Harness) -> None:
        config, length = harness.config("llama-20m"), harness.length(LENGTH)
        self.harness, self.model = harness, harness.file_of(config)
        names, path = ["input_ids", "labels"], harness.scratch / "batch.safetensors"
        self.batch = write_batch(path, names, length, config["vocab_size"])
        self.train = ["train", self.model, "--threads", 1, "--data", self.batch, "--quiet"]
        self.peer = ["torch_cpu.py", str(self.model), str(BATCH), str(length)]

    def step(self, *mesh: str) -> tuple[float, int]:
        return median_step(self.harness, *self.train, *mesh)

    def one_rank(self) -> list[Row]:
        theirs, ours = [], []
        for _ in range(self.harness.rounds):
            theirs.append(self.harness.peer(*self.peer, "single", STEPS))
            ours.append(self.step())
        seconds, resident = map(min, zip(*ours, strict=True))
        step = least(theirs, lambda run: statistics.median(run.report["step_seconds"][1:]))
        memory = least(theirs, lambda run: run.process.resident_bytes / MIB)
        first = least(theirs, lambda run: run.report["first_result_at"] - run.process.started_at)
        return [
            Row("Step, one rank", "s", seconds, "PyTorch", step, max_ratio=0.95),
            Row("Peak resident memory", "MiB", resident / MIB, "PyTorch", memory, max_ratio=0.7),
            *self.starts("first training step", [*self.train, "--steps", 1], first, None),
        ]

    def two_ranks(self, axis: str, against: str) -> Row:
        theirs, ours = [], []
        for _ in range(self.harness.rounds):
            theirs.append(self.harness.peer(*self.peer, axis, STEPS))
            ours.append(self.step("--mesh", f"{axis}=2")[0])
        step = least(theirs, lambda run: statistics.median(run.report["step_seconds"][1:]))
        return Row(f"Step, `{axis}=2`", "s", min(ours), against, step, max_ratio=0.8)

    def first_forward(self) -> list[Row]:
        harness, scratch = self.harness, self.harness.scratch
        weights = scratch / "weights.safetensors"
        harness.kerf(*self.train, "--steps", 1, "--save", scratch / "checkpoint")
        harness.kerf("export", scratch / "checkpoint", "-o", weights)
        theirs = [harness.peer(*self.peer, "forward", 1) for _ in range(harness.rounds)]
        first = least(theirs, lambda run: run.report["first_result_at"] - run.process.started_at)
        words = ["run", self.model, "--threads", 1, "--weights", weights, "--inputs", self.batch]
        words += ["--outputs", scratch / "logits.safetensors"]
        return self.starts("first forward pass", words, first, 2)

    def starts(
        self, result: str, words: list[object], theirs: Figure, limit: float | None
    ) -> list[Row]:
        times: dict[str, list[float]] = {"cold": [], "warm": []}
        for _ in range(self.harness.rounds):
            cache = Path(tempfile.mkdtemp(dir=self.harness.scratch))
            for seconds in times.values():
                seconds.append(self.harness.kerf(*words, cache=cache).seconds)
        return [
            Row(f"Start to {result}, {state} cache", "s", min(each), "PyTorch", theirs, None, limit)
            for state, each in times.items()
        ]


def measure(harness: Harness) -> Table:
    comparison = Comparison(harness)
    step, memory, *first_step = comparison.one_rank()
    split = [comparison.two_ranks("tp", "DTensor"), comparison.two_ranks("fsdp", "FSDP2")]
    return Table([step, *split, memory, *comparison.first_forward(), *first_step])
