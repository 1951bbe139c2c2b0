"""The compile group: planning a Llama-3 training step, against XLA and against its own size."""

import json
import statistics
from typing import NamedTuple

from harness import Harness, least
from tables import Figure, Row, Table, Unmeasured

LENGTH = 2048


class Planned(NamedTuple):
    partition_seconds: float
    seconds: float  # Of the whole process.
    resident_bytes: float
    bytes_sent: int


def time_plan(harness: Harness, *words: object) -> Planned:
    runs = [harness.kerf("plan", *words, "--json") for _ in range(harness.rounds)]
    return Planned(
        statistics.median(json.loads(run.output)["seconds"]["partition"] for run in runs),
        statistics.median(run.seconds for run in runs),
        max(run.resident_bytes for run in runs),
        json.loads(runs[0].output)["bytes_sent_per_rank"],
    )


def plan(harness: Harness, model: str, mesh: str, batch: int) -> Planned:
    words = [harness.file_of(harness.config(model)), "--train", "--precision", "f32"]
    words += ["--mesh", mesh, "--batch-size", batch, "--seq-len", harness.length(LENGTH)]
    return time_plan(harness, *words)


def against_xla(harness: Harness, title: str, model: str, fsdp: int, tp: int) -> list[Row]:
    batch, mesh = 8, f"fsdp={fsdp},tp={tp}"
    ours = plan(harness, model, mesh, batch)
    config = harness.file_of(harness.config(model))
    xla = [harness.peer("xla_compile.py", config, batch, harness.length(LENGTH), fsdp, tp)]
    partition = least(xla, lambda run: run.report["partition_seconds"])
    whole = least(xla, lambda run: run.report["lower_seconds"] + run.report["compile_seconds"])
    return [
        Row(
            f"{title} on `{mesh}`: partitioning",
            "s",
            ours.partition_seconds,
            "Shardy + SPMD",
            partition,
            max_ratio=0.25,
        ),
        Row(f"{title}: config to figures", "s", ours.seconds, "JAX + XLA", whole, max_ratio=0.07),
    ]


def on_the_same_stablehlo(harness: Harness, fsdp: int, tp: int) -> list[Row]:
    """JAX's own step, with its backward pass, its update and its shardings."""
    config, text = harness.file_of(harness.config("llama-3-8b")), harness.scratch / "step.mlir"
    xla = harness.peer("xla_compile.py", config, 8, harness.length(LENGTH), fsdp, tp, text)
    seconds: Figure
    sent: Figure
    if isinstance(xla, Unmeasured):
        seconds = sent = xla
    else:
        ours = time_plan(harness, text)
        seconds, sent = ours.partition_seconds, ours.bytes_sent / 1e9
    their_seconds = least([xla], lambda run: run.report["partition_seconds"])
    their_sent = least([xla], lambda run: run.report["bytes_sent"] / 1e9)
    title, peer = f"8B as StableHLO on {fsdp}×{tp}", "Shardy + SPMD"
    return [
        Row(f"{title}: partitioning", "s", seconds, peer, their_seconds, max_ratio=0.2),
        Row(f"{title}: sent by a rank", "GB", sent, peer, their_sent, max_ratio=1),
    ]


def growth(harness: Harness) -> list[Row]:
    batch = 128
    base = plan(harness, "llama-3-8b", "fsdp=2,tp=8", batch).seconds
    deep = plan(harness, "llama-3.1-405b", "fsdp=2,tp=8", batch)
    wide = plan(harness, "llama-3-8b", "fsdp=128,tp=8", batch)
    return [
        Row("405B (126 layers), 16 ranks", "s", deep.seconds, "8B (32)", base, max_ratio=4.8),
        Row("8B, 1,024 ranks", "s", wide.seconds, "16 ranks", base, max_ratio=1.3),
        Row("405B: peak resident memory", "GB", deep.resident_bytes / 1e9, max_ours=1),
    ]


def measure(harness: Harness) -> Table:
    rows = against_xla(harness, "8B", "llama-3-8b", fsdp=2, tp=4)
    rows += against_xla(harness, "70B", "llama-3-70b", fsdp=8, tp=8)
    rows += on_the_same_stablehlo(harness, fsdp=1, tp=8)
    rows += on_the_same_stablehlo(harness, fsdp=2, tp=4)
    return Table(rows + growth(harness))
