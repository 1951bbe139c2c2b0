"""torch_experts.py CONFIG BATCH LENGTH STEPS: times a mixture's f32 training step on one thread.

The last line printed is the report, with the faster of transformers' two ways to train experts.
"""

# mypy: disable-error-code="import-not-found"

import json
import os
import statistics
import sys
import time
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}

import torch  # noqa: E402
import transformers  # noqa: E402

CONFIG = json.loads(Path(sys.argv[1]).read_text())
BATCH, LENGTH, STEPS = map(int, sys.argv[2:])


def median_step(implementation: str) -> float:
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(**CONFIG, use_cache=False)
    model = transformers.AutoModelForCausalLM.from_config(
        config, experts_implementation=implementation
    )
    tokens, labels = torch.randint(CONFIG["vocab_size"], (2, BATCH, LENGTH))
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    seconds = []
    for _ in range(STEPS):
        start = time.perf_counter()
        logits = model(tokens).logits.flatten(end_dim=1)
        torch.nn.functional.cross_entropy(logits, labels.flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()
        seconds.append(time.perf_counter() - start)
        # A loop over many experts can take seconds, and two steps show that it has lost.
        if len(seconds) == 2 and seconds[1] > 2:
            break
    return statistics.median(seconds[1:])


if __name__ == "__main__":
    versions = {"torch": torch.__version__, "transformers": transformers.__version__}
    best = min(map(median_step, ["grouped_mm", "eager"]))
    print(json.dumps({"versions": versions, "seconds": best}), flush=True)
