"""The objectives group: steps with other optimizers and frozen weights, and an evaluation."""

import json
from functools import partial

from cpu_step import BATCH, LENGTH, STEPS, median_step, write_batch
from harness import Harness, PeerRun, least
from tables import Row, Table

FROZEN = ".*(embed_tokens|lm_head|mlp.*|[ko]_proj).weight"
STEP_OPTIONS = {
    "SGD": ["--optimizer", "sgd", "--momentum", "0.9"],
    "Muon": ["--optimizer", "muon"],
    "Frozen": ["--freeze", FROZEN],
}


def measure(harness: Harness) -> Table:
    config, length = harness.config("llama-20m"), harness.length(LENGTH)
    model = harness.file_of(config)
    batch, metrics = harness.scratch / "batch.safetensors", harness.scratch / "metrics.jsonl"
    write_batch(batch, ["input_ids", "labels"], length, config["vocab_size"])
    train = ["train", model, "--data", batch, "--threads", 1, "--quiet"]
    ours: dict[str, list[float]] = {name: [] for name in [*STEP_OPTIONS, "Evaluation"]}
    theirs = []
    for _ in range(harness.rounds):
        peer = harness.peer("torch_objectives.py", model, BATCH, length, STEPS, FROZEN)
        theirs.append(peer)
        for name, options in STEP_OPTIONS.items():
            ours[name].append(median_step(harness, *train, *options)[0])
        evaluating = ["--eval-data", batch, "--eval-every", 1, "--metrics", metrics, "--overwrite"]
        median_step(harness, *train, *evaluating)
        lines = metrics.read_text().splitlines()
        ours["Evaluation"].append(min(json.loads(line)["eval_seconds"] for line in lines))
    return Table(
        [
            Row(name, "s", min(own), "PyTorch", least(theirs, partial(seconds_of, name)))
            for name, own in ours.items()
        ]
    )


def seconds_of(name: str, run: PeerRun) -> float:
    return float(run.report[name])
