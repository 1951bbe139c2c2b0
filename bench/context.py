"""The context group: plans for long sequences, and a step on packed rows against PyTorch."""

import json
import random

from cpu_step import STEPS, median_step, write_matrices
from harness import Harness, least
from tables import Row, Table

LENGTH, LONGEST_DOCUMENT = 4096, 512
GIB, GB = 2**30, 1e9


def packed_step(harness: Harness) -> Row:
    config, length = harness.config("llama-20m"), harness.length(LENGTH)
    draw = random.Random(0)
    positions: list[int] = []
    while len(positions) < length:
        positions += range(draw.randint(1, LONGEST_DOCUMENT))
    matrices = {
        name: draw.choices(range(config["vocab_size"]), k=length)
        for name in ("input_ids", "labels")
    }
    matrices["position_ids"] = positions[:length]
    batch = write_matrices(harness.scratch / "packed.safetensors", matrices, length)
    model = harness.file_of(config | {"max_position_embeddings": length})
    theirs, ours = [], []
    for _ in range(harness.rounds):
        theirs.append(harness.peer("torch_packed.py", model, batch, STEPS))
        train = ["train", model, "--data", batch, "--threads", 1, "--quiet"]
        ours.append(median_step(harness, *train)[0])
    peer = least(theirs, lambda run: float(run.report["seconds"]))
    return Row("Step on a packed row", "s", min(ours), "PyTorch", peer, max_ratio=0.9)


def plans(harness: Harness) -> list[Row]:
    model = harness.file_of(harness.config("llama-3-8b") | {"max_position_embeddings": 2**20})

    def plan(options: str) -> tuple[dict[str, int], int]:
        words = ["plan", model, "--train", "--precision", "bf16", "--json", *options.split()]
        report = json.loads(harness.kerf(*words).output)
        return report["memory"], report["bytes_sent_per_rank"]

    long, sent = plan("--batch-size 1 --seq-len 131072 --mesh cp=8 --recompute full")
    longest, _ = plan("--batch-size 1 --seq-len 1048576 --mesh cp=64 --recompute full")
    short, _ = plan("--batch-size 8 --seq-len 8192 --mesh fsdp=8")
    return [
        Row("131,072 tokens on `cp=8`: memory", "GiB", long["total"] / GIB, max_ours=32),
        Row("131,072 tokens on `cp=8`: sent by a rank", "GB", sent / GB, max_ours=82.7),
        Row("1,048,576 tokens on `cp=64`: memory", "GiB", longest["total"] / GIB, max_ours=40),
        Row(
            "8,192 tokens, kept whole: activations", "GB", short["activations"] / GB, max_ours=33.9
        ),
    ]


def measure(harness: Harness) -> Table:
    return Table([packed_step(harness), *([] if harness.is_small else plans(harness))])
