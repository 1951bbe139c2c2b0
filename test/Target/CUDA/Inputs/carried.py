"""carried.py PROJECT prints the optional parts of the runtime that an emitted project has.

It fails if the build's list and the folder disagree, or if a file includes one that is missing."""

import re
import sys
from pathlib import Path

runtime = Path(sys.argv[1], "runtime")
listed = re.findall(r"^  (\S+?)\)?$", (runtime / "Sources.cmake").read_text(), re.MULTILINE)
files = [path for top in ("include", "lib") for path in (runtime / top).rglob("*.*")]
sources = [str(path.relative_to(runtime)) for path in files if path.suffix in (".cpp", ".cu")]
assert sorted(listed) == sorted(sources), set(listed) ^ set(sources)

for path in files:
    for name in re.findall(r'^#include "(?!Emulator/)(.+)"', path.read_text(), re.MULTILINE):
        folders = (path.parent, runtime / "include", runtime / "lib/Runtime/CUDA")
        assert any((folder / name).exists() for folder in folders), f"{path} lacks {name}"

parts = ("Attention", "Checkpoint", "Export", "Nanotron", "Onnx", "Pt2", "Tokens", "Train")
print("has:", *(part for part in parts if any(runtime.glob(f"lib/**/{part}/*.cpp"))))
