"""initial.py FOLDER CONFIG [OPTION...]

Prints, for each weight that a bare config starts with, its root mean square and its rows of zeros.
"""

import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "Inputs"))
import tensors

folder = Path(sys.argv[1])
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir()
sizes = {"vocab_size": 64, "hidden_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
(folder / "config.json").write_text(json.dumps(sizes | json.loads(sys.argv[2])))
tensors.save(folder / "batch.safetensors", {"input_ids": [[1, 2]] * 2, "labels": [[2, 3]] * 2})
step = ["--data", "batch.safetensors", "--steps", "1", "--lr", "0", "--save", "saved", "--quiet"]
subprocess.run(["kerf", "train", "config.json", *step, *sys.argv[3:]], cwd=folder, check=True)
subprocess.run(["kerf", "export", "saved", "-o", "weights.safetensors"], cwd=folder, check=True)
for name, (shape, values) in sorted(tensors.read(folder / "weights.safetensors").items()):
    width = len(values) // shape[0]
    zeros = [row for row in range(shape[0]) if not any(values[row * width : (row + 1) * width])]
    size = math.hypot(*values) / math.sqrt(len(values))
    print(name, f"{size:.2f}", zeros if size else "zeros")
