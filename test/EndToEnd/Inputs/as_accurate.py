"""as_accurate.py FOLDER OUTPUTS fails if an output is further from f32 than PyTorch's in bf16."""

import json
import math
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
import tensors

# Two ways of rounding as often as each other differ by about this much.
LUCK = 1.5

folder = Path(sys.argv[1])
actual, expected = tensors.read(Path(sys.argv[2])), tensors.read(folder / "expected.safetensors")
for name, allowed in json.loads((folder / "errors.json").read_text()).items():
    exact = expected[name][1]
    error = math.dist(actual[name][1], exact) / math.hypot(*exact)
    print(f"{name}: {error:.2e}, and PyTorch {allowed:.2e}")
    if not error <= LUCK * allowed:
        sys.exit(f"{name} is less accurate than PyTorch's")
