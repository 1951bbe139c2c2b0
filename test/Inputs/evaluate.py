"""evaluate.py MODEL MESH LAYOUT_MAP NAME=EXPRESSION... prints the outputs for these tensors.

The tensors serve as both the inputs and the weights. LAYOUT_MAP is JSON text, and
the MESH "-" is one rank.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import tensors

model, mesh, layouts = sys.argv[1:4]
with tempfile.TemporaryDirectory() as scratch:
    given, outputs, layout_map = (Path(scratch) / name for name in ("in", "out", "map.json"))
    tensors.write(given, sys.argv[4:])
    layout_map.write_text(layouts)
    files = ["--inputs", given, "--weights", given, "--outputs", outputs]
    command = ["kerf", "run", model, "--mesh", mesh.strip("-"), "--layout-map", layout_map, *files]
    subprocess.run(command, check=True)
    subprocess.run([sys.executable, tensors.__file__, "show", outputs], check=True)
