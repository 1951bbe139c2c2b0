"""torch_objectives.py CONFIG BATCH LENGTH STEPS FROZEN: times f32 steps on one thread.

The last line printed is the report. FROZEN is a pattern for the weights that one step leaves alone.
"""

# mypy: disable-error-code="import-not-found"

import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}

import torch  # noqa: E402
import transformers  # noqa: E402

CONFIG = json.loads(Path(sys.argv[1]).read_text())
BATCH, LENGTH, STEPS = map(int, sys.argv[2:5])
MODEL = transformers.AutoModelForCausalLM.from_config(
    transformers.AutoConfig.for_model(**CONFIG, use_cache=False)
)
TOKENS = torch.randint(CONFIG["vocab_size"], (BATCH, LENGTH))


def times_of(work: Callable[[], object]) -> list[float]:
    seconds = []
    for _ in range(STEPS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return seconds[1:]


def median_step(*optimizers: torch.optim.Optimizer) -> float:
    def step() -> None:
        MODEL(TOKENS, labels=TOKENS).loss.backward()
        for optimizer in optimizers:
            optimizer.step()
        MODEL.zero_grad()

    return statistics.median(times_of(step))


if __name__ == "__main__":
    named = dict(MODEL.named_parameters())
    matrices = [name for name in named if "layers" in name and named[name].ndim == 2]
    others = [named[name] for name in named if name not in matrices]
    report = {"SGD": median_step(torch.optim.SGD(named.values(), momentum=0.9, fused=True))}
    muon = torch.optim.Muon([named[name] for name in matrices])
    report["Muon"] = median_step(muon, torch.optim.AdamW(others, fused=True))
    for name, weight in named.items():
        weight.requires_grad_(not re.fullmatch(sys.argv[5], name))
    trained = [weight for weight in named.values() if weight.requires_grad]
    report["Frozen"] = median_step(torch.optim.AdamW(trained, fused=True))
    with torch.inference_mode():
        report["Evaluation"] = min(times_of(lambda: MODEL.eval()(TOKENS, labels=TOKENS).loss))
    versions = {"torch": torch.__version__, "transformers": transformers.__version__}
    print(json.dumps({"versions": versions, **report}), flush=True)
