"""stops.py MODEL: a row ends with its stop token, and is then padded."""

import json
import shutil
import sys
from pathlib import Path

from prompts import generate

PROMPTS = [[3, 7, 4], [5], [9, 1]]
shutil.copytree(sys.argv[1], "model")
free = generate("model", PROMPTS, 70, "--ignore-eos")
STOPS = [free[0][2], free[1][4]]


def ended(stops, padding):
    ends = [next((at + 1 for at, token in enumerate(row) if token in stops), 70) for row in free]
    return [row[:end] + [padding] * (70 - end) for row, end in zip(free, ends, strict=True)]


config = {"eos_token_id": STOPS, "pad_token_id": 18}
Path("model/generation_config.json").write_text(json.dumps(config))
assert generate("model", PROMPTS, 70, "--mesh", "dp=3") == ended(STOPS, 18) != free
assert generate("model", PROMPTS, 70, "--stop-tokens", str(STOPS[0])) == ended(STOPS[:1], 18)
assert generate("model", PROMPTS, 70, "--ignore-eos", "--batch-size", "2") == free
