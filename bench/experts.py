"""The experts group: training steps of four small mixtures against PyTorch, and a large plan."""

from cpu_step import BATCH, LENGTH, STEPS, median_step, write_batch
from harness import HERE, Harness, least
from tables import Row, Table

MODELS = ["qwen3-moe-small", "mixtral-small", "gpt-oss-small", "deepseek-small"]
DEEPSEEK = (
    "--train --precision bf16 --batch-size 1024 --seq-len 4096 "
    "--mesh pp=8,fsdp=2,ep=32 --recompute full --microbatches 16"
)


def step(harness: Harness, name: str) -> Row:
    config, length = harness.config(name), harness.length(LENGTH)
    model = harness.file_of(config)
    batch = harness.scratch / "batch.safetensors"
    write_batch(batch, ["input_ids", "labels"], length, config["vocab_size"])
    theirs, ours = [], []
    for _ in range(harness.rounds):
        theirs.append(harness.peer("torch_experts.py", model, BATCH, length, STEPS))
        train = ["train", model, "--data", batch, "--threads", 1, "--quiet"]
        ours.append(median_step(harness, *train)[0])
    peer = least(theirs, lambda run: float(run.report["seconds"]))
    return Row(f"{name}: step", "s", min(ours), "PyTorch", peer, max_ratio=0.8)


def measure(harness: Harness) -> Table:
    rows = [step(harness, name) for name in MODELS]
    if not harness.is_small:
        words = ["plan", HERE / "models" / "deepseek-v3.json", *DEEPSEEK.split()]
        seconds = min(harness.kerf(*words).seconds for _ in range(harness.rounds))
        rows.append(Row("DeepSeek-V3 on 512 ranks: plan", "s", seconds, max_ours=10))
    return Table(rows)
