"""torch_cpu.py CONFIG BATCH LENGTH MODE STEPS: times transformers' Llama in f32, a thread a rank.

MODE is `forward` or `single` for one rank's forward passes or training steps, or `tp` or `fsdp` for
training on two processes. The last line of the output is the report.
"""

# mypy: disable-error-code="import-not-found"

import contextlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ |= {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1"}

import torch  # noqa: E402
import transformers  # noqa: E402
from torch import distributed  # noqa: E402
from torch.distributed import fsdp, tensor  # noqa: E402
from torch.distributed.tensor import parallel  # noqa: E402

CONFIG, MODE = json.loads(Path(sys.argv[1]).read_text()), sys.argv[4]
BATCH, LENGTH, STEPS = (int(sys.argv[i]) for i in (2, 3, 5))
RANKS = {"forward": 1, "single": 1, "tp": 2, "fsdp": 2}[MODE]


def distribute(model: Any) -> None:
    mesh = tensor.init_device_mesh("cpu", (RANKS,))
    if MODE == "fsdp":
        for module in (*model.model.layers, model):
            fsdp.fully_shard(module, mesh=mesh)
        return
    plan = {
        "model.embed_tokens": parallel.RowwiseParallel(input_layouts=tensor.Replicate()),
        # The loss takes the logits as they are split.
        "lm_head": parallel.ColwiseParallel(use_local_output=False),
    }
    for name, _ in model.named_modules():
        if name.endswith(("o_proj", "down_proj")):
            plan[name] = parallel.RowwiseParallel()
        elif name.endswith("_proj"):
            plan[name] = parallel.ColwiseParallel()
    parallel.parallelize_module(model, mesh, plan)


def make_optimizer(model: Any) -> Any:
    # One fused call cannot take both kinds of tensor.
    kinds: dict[bool, list[Any]] = {}
    for weight in model.parameters():
        kinds.setdefault(isinstance(weight, tensor.DTensor), []).append(weight)
    return torch.optim.AdamW([{"params": weights} for weights in kinds.values()], fused=True)


def run(rank: int, meeting: str = "") -> None:
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**CONFIG, use_cache=False))
    batch = torch.randint(CONFIG["vocab_size"], (BATCH, 2, LENGTH))
    if RANKS > 1:
        distributed.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=RANKS)
        distribute(model)
    share = batch[rank::RANKS] if MODE == "fsdp" else batch
    tokens, labels = share[:, 0].contiguous(), share[:, 1].reshape(-1)
    optimizer = None if MODE == "forward" else make_optimizer(model)
    loss_context = parallel.loss_parallel if MODE == "tp" else contextlib.nullcontext

    def step() -> None:
        with torch.set_grad_enabled(optimizer is not None):
            logits = model(tokens).logits
        if optimizer is not None:
            with loss_context():
                torch.nn.functional.cross_entropy(logits.flatten(end_dim=1), labels).backward()
            optimizer.step()
            optimizer.zero_grad()

    seconds, ends = [], []
    for _ in range(STEPS):
        if RANKS > 1:
            distributed.barrier()
        start = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - start)
        ends.append(time.time())
    if RANKS > 1:
        distributed.barrier()
        distributed.destroy_process_group()
    if rank == 0:
        versions = {"torch": torch.__version__, "transformers": transformers.__version__}
        report = {"versions": versions, "step_seconds": seconds, "first_result_at": ends[0]}
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    if RANKS == 1:
        run(0)
    else:
        with tempfile.TemporaryDirectory() as folder:
            arguments = (f"{folder}/meeting",)
            torch.multiprocessing.start_processes(run, arguments, RANKS, start_method="fork")
