"""torch_decoding.py FOLDER INPUTS THREADS PROMPT NEW ROUNDS: times transformers' generate.

The last line of the output is the report.
"""

# mypy: disable-error-code="import-not-found"

import json
import sys
import time
from typing import Any

import torch
import transformers
from safetensors.torch import load_file


def seconds_per_token(model: Any, prompt: Any, new: int) -> float:
    moments = []

    def note_the_time(_tokens: object, scores: object) -> object:
        moments.append(time.perf_counter())
        return scores

    model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        max_new_tokens=new,
        do_sample=False,
        logits_processor=[note_the_time],
    )
    assert len(moments) == new
    return (moments[-1] - moments[0]) / (new - 1)


if __name__ == "__main__":
    folder, prompt = sys.argv[1], load_file(sys.argv[2])["input_ids"]
    threads, _, new, rounds = map(int, sys.argv[3:])
    torch.set_num_threads(threads)
    seconds = {}
    for name, dtype in {"f32": torch.float32, "bf16": torch.bfloat16}.items():
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        model.generation_config.eos_token_id = None
        seconds[name] = min(seconds_per_token(model, prompt, new) for _ in range(rounds))
    versions = {"torch": torch.__version__, "transformers": transformers.__version__}
    print(json.dumps({"versions": versions, "seconds": seconds}), flush=True)
