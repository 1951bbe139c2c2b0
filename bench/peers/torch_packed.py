"""torch_packed.py CONFIG BATCH STEPS: times a training step on packed rows, in f32 on one thread.

The last line of the output is the report.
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
from safetensors.torch import load_file  # noqa: E402


def median_step(config: dict[str, object], batch: dict[str, torch.Tensor], steps: int) -> float:
    # With a cache, transformers would let the documents see each other.
    own = transformers.AutoConfig.for_model(**config, use_cache=False)
    model = transformers.AutoModelForCausalLM.from_config(own, attn_implementation="sdpa")
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    seconds = []
    for _ in range(steps):
        start = time.perf_counter()
        logits = model(batch["input_ids"], position_ids=batch["position_ids"]).logits
        loss = torch.nn.functional.cross_entropy(logits[0], batch["labels"][0])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


if __name__ == "__main__":
    versions = {"torch": torch.__version__, "transformers": transformers.__version__}
    given = json.loads(Path(sys.argv[1]).read_text())
    step = median_step(given, load_file(sys.argv[2]), int(sys.argv[3]))
    print(json.dumps({"versions": versions, "seconds": step}), flush=True)
