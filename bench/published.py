"""The published group: kerf's estimates beside other trainers' runs, as in docs/planning.md."""

import json
import math
import statistics
from typing import NamedTuple

from harness import HERE, Harness
from tables import markdown

# What the authors say of their machines. All else is the shipped cluster's.
CLUSTERS: dict[str, dict[str, str | float]] = {
    "Meta": {"like": "h100", "memory_gib": 94, "memory_gb_per_s": 2400},
    "Leonardo": {"like": "a100", "memory_gib": 64, "devices_per_node": 4, "network_gb_per_s": 12.5},
    "MareNostrum": {
        "like": "h100",
        "memory_gib": 64,
        "devices_per_node": 4,
        "network_gb_per_s": 25,
    },
    "Hugging Face": {"like": "h100"},
    "NVIDIA": {"like": "h100"},
}


class Run(NamedTuple):
    source: str
    cluster: str
    length: int
    model: str
    batch: int
    mesh: str
    options: str
    tokens_per_second: float  # On each device.


SELECTIVE, SCATTER = "--recompute selective", "--sequence-parallel"
FULL = f"{SCATTER} --recompute full"
STAGED = f"{FULL} --microbatches 8"
INTERLEAVED = f"{STAGED} --schedule interleaved"
TITAN, FLOAT8 = ("torchtitan", "Meta", 8192), ("torchtitan, Float8", "Meta", 8192)
LEONARDO, MARENOSTRUM = ("Modalities", "Leonardo", 4096), ("Modalities", "MareNostrum", 4096)
NANOTRON = ("Nanotron", "Hugging Face", 4096)
AUTOMODEL, ACCUMULATED = ("NeMo Automodel", "NVIDIA", 4096), "--microbatches 32"
RUNS = [
    Run(*TITAN, "llama-3-8b", 16, "fsdp=8", SELECTIVE, 6667),
    Run(*TITAN, "llama-3-8b", 256, "fsdp=128", SELECTIVE, 6514),
    Run(*FLOAT8, "llama-3-70b", 512, "fsdp=32,tp=8", FULL, 829),
    Run(*FLOAT8, "llama-3.1-405b", 256, "pp=8,fsdp=8,tp=8", STAGED, 100),
    Run(*FLOAT8, "llama-3.1-405b", 256, "pp=8,fsdp=8,tp=8", INTERLEAVED, 128),
    Run(*LEONARDO, "gpt-2.7b", 16, "fsdp=8", "", 18.63 * 4096 / 8),
    Run(*LEONARDO, "gpt-6.7b", 16, "fsdp=8", "", 9.28 * 4096 / 8),
    Run(*MARENOSTRUM, "gpt-2.7b", 2048, "dp=256,fsdp=4", "", 3618 * 4096 / 1024),
    Run(*NANOTRON, "nanotron-1.34b", 256, "pp=2,dp=4", "--microbatches 16", 38895),
    Run(*NANOTRON, "nanotron-3.57b", 256, "pp=2,dp=4", "--microbatches 32", 16440),
    Run(*NANOTRON, "nanotron-8.86b", 256, "pp=4,dp=2", "--microbatches 128", 7505),
    Run(*NANOTRON, "nanotron-1.34b", 256, "pp=2,dp=128,tp=2", f"{SCATTER} --microbatches 1", 4605),
    Run(*NANOTRON, "nanotron-3.57b", 256, "dp=128,tp=4", SCATTER, 4040),
    Run(*NANOTRON, "nanotron-8.86b", 256, "dp=128,tp=4", SCATTER, 3100),
    Run(*AUTOMODEL, "qwen3-30b-a3b", 512, "ep=8", f"{ACCUMULATED} --recompute full", 12040),
    Run(*AUTOMODEL, "gpt-oss-20b", 256, "ep=8", ACCUMULATED, 13058),
]


class Estimates(NamedTuple):
    rates: list[tuple[Run, float]]
    notes: list[str]

    def markdown(self) -> str:
        rows = []
        for run, rate in self.rates:
            mesh = f"`{run.mesh}`" + (", interleaved" if "interleaved" in run.options else "")
            figures = [f"{run.tokens_per_second:,.0f}", f"{rate:,.0f}", f"{error(run, rate):+.0%}"]
            rows.append([run.source, run.model, mesh, *figures])
        heads = ["Run", "Model", "Mesh", "Published", "Estimated", "Error"]
        return markdown(heads, rows, self.notes)

    def as_json(self) -> dict[str, object]:
        rows = [run._asdict() | {"estimated_tokens_per_second": rate} for run, rate in self.rates]
        return {"rows": rows, "notes": self.notes}


def error(run: Run, rate: float) -> float:
    return rate / run.tokens_per_second - 1


def estimate(harness: Harness, run: Run) -> float:
    model, cluster = HERE / "models" / f"{run.model}.json", harness.file_of(CLUSTERS[run.cluster])
    command = f"--train --precision bf16 --json --batch-size {run.batch} --seq-len {run.length}"
    words = [*command.split(), "--mesh", run.mesh, *run.options.split(), "--cluster", cluster]
    report = json.loads(harness.kerf("plan", model, *words).output)
    devices = math.prod(report["mesh"].values())
    return float(run.batch * run.length / devices / report["estimated_step_seconds"])


def measure(harness: Harness) -> Estimates:
    # An estimate for a shrunk model would compare with nothing.
    rates = [(run, estimate(harness, run)) for run in (RUNS[:1] if harness.is_small else RUNS)]
    median = statistics.median(abs(error(run, rate)) for run, rate in rates)
    note = (
        f"Tokens a second on each GPU. kerf's are estimates, with a median error of {median:.0%}."
    )
    return Estimates(rates, [note])
