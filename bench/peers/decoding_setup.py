"""decoding_setup.py SCRATCH PLAN: fetches the models of decoding.py, and times the memory.

PLAN is a JSON object. The last line of the output is the report.
"""

# mypy: disable-error-code="import-not-found"

import functools
import json
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForCausalLM

FILES = ["config.json", "generation_config.json", "model.safetensors"]
READ_BYTES = 2**30  # Far more than any cache holds.
PIECE_BYTES = 2**25  # For each thread.


def describe(name: str, scratch: Path, plan: dict[str, Any]) -> dict[str, object]:
    """With `small`, the model keeps one layer and gets random weights."""
    folder = Path(snapshot_download(name, allow_patterns=FILES[:1] if plan["small"] else FILES))
    config = AutoConfig.from_pretrained(folder)
    own = scratch / name.replace("/", "-")
    if plan["small"]:
        config.num_hidden_layers, folder = 1, own
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config)
    # A step reads one row of a table, unless the table is also the last layer's matrix.
    tables = [each.weight for each in model.modules() if isinstance(each, torch.nn.Embedding)]
    unread = sum(each.numel() for each in tables if each is not model.lm_head.weight)
    heads = config.num_attention_heads
    key_size = getattr(config, "num_key_value_heads", heads) * config.hidden_size // heads
    prompt = f"{own}-prompt.safetensors"
    save_file({"input_ids": torch.randint(100, 10_000, (1, plan["prompt"]))}, prompt)
    return {
        "folder": str(folder),
        "prompt": prompt,
        "weights": model.num_parameters() - unread,
        "cached_per_token": 2 * config.num_hidden_layers * key_size,
    }


def read_bandwidth(threads: int) -> float:
    """The fastest read of a piece, in any of three ways. Pieces are short, so that some escape
    other processes, and come in turn, so that none is cached."""
    # NumPy asks for huge pages, as kerf does.
    floats = torch.from_numpy(numpy.ones((READ_BYTES // 4096, 1024), dtype=numpy.float32))
    reads = [torch.sum, lambda x: x.view(torch.int32).max(), lambda x: x @ x[0]]
    rates = [
        piece.nbytes / timeit.timeit(functools.partial(read, piece), number=1)
        for read in reads * 4
        for piece in floats.chunk(max(READ_BYTES // (PIECE_BYTES * threads), 1))
    ]
    return float(max(rates))


if __name__ == "__main__":
    plan = json.loads(sys.argv[2])
    torch.set_num_threads(plan["threads"])
    torch.manual_seed(0)
    models = {name: describe(name, Path(sys.argv[1]), plan) for name in plan["models"]}
    bandwidth = read_bandwidth(plan["threads"])
    report = {"versions": {}, "models": models, "bytes_per_second": bandwidth}
    print(json.dumps(report), flush=True)
