"""The experts group: training steps of four small mixtures against PyTorch, and a large plan."""

import json
import statistics

from cpu_step import BATCH, LENGTH, STEPS, write_batch
from harness import HERE, Failure, Harness, least
from tables import Row, Table

MODELS = ["qwen3-moe-small", "mixtral-small", "gpt-oss-small", "deepseek-small"]
DEEPSEEK = (
    "--train --precision bf16 --batch-size 1024 --seq-len 4096 "
    "--mesh pp=8,fsdp=2,ep=32 --recompute full --microbatches 16"
)


def step(harness: Harness, name: str) -> Row:
    config, length = harness.config(name), harness.length(LENGTH)
    model, report = harness.file_of(config), harness.scratch / "report.json"
    batch = harness.scratch / "batch.safetensors"
    write_batch(batch, ["input_ids", "labels"], length, config["vocab_size"])
    theirs, ours = [], []
    for _ in range(harness.rounds):
        theirs.append(harness.peer("torch_experts.py", model, BATCH, length, STEPS))
        options = ["--threads", 1, "--quiet", "--steps", STEPS, "--report", report]
        harness.kerf("train", model, "--data", batch, *options)
        figures = json.loads(report.read_text())
        if not figures["losses"][-1] < figures["losses"][0]:
            raise Failure(f"the loss does not fall: {figures['losses']}", "run ./dev test")
        ours.append(statistics.median(figures["measured"]["step_seconds"][1:]))
    peer = least(theirs, lambda run: float(run.report["seconds"]))
    return Row(f"{name}: step", "s", min(ours), "PyTorch", peer, max_ratio=0.8)


def measure(harness: Harness) -> Table:
    rows = [step(harness, name) for name in MODELS]
    if not harness.is_small:
        words = ["plan", HERE / "models" / "deepseek-v3.json", *DEEPSEEK.split()]
        seconds = min(harness.kerf(*words).seconds for _ in range(harness.rounds))
        rows.append(Row("DeepSeek-V3 on 512 ranks: plan", "s", seconds, max_ours=10))
    return Table(rows)
