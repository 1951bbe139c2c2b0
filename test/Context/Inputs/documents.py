"""documents.py MODEL: a token file's documents train as if each were a padded row of its own."""

import json
import math
import struct
import subprocess
import sys
from pathlib import Path

import tensors

END = 1
DOCUMENTS = [[5, 7, 2, END], [END], [3, 3, 9, 4, 8, END], [6, 2, 7]]
TOKENS = [token for document in DOCUMENTS for token in document]


def losses(data, *options):
    words = ["kerf", "train", sys.argv[1], "--data", data, "--report", "report", "--quiet"]
    subprocess.run([*words, *options], check=True)
    return json.loads(Path("report").read_text())["losses"]


def rows(documents, fill):
    return [document + [fill] * (6 - len(document)) for document in documents]


apart = {"input_ids": rows(DOCUMENTS, 0), "labels": rows([d[1:] for d in DOCUMENTS], -100)}
tensors.save(Path("apart.safetensors"), apart)
expected = losses("apart.safetensors", "--steps", "3")

# The third document is two of Megatron's sequences.
lengths, firsts = [4, 1, 2, 4, 3], [0, 1, 2, 4, 5]
offsets = [2 * sum(lengths[:at]) for at in range(5)]
index = b"MMIDIDX\0\0" + struct.pack("<QBQQ5i5q5q", 1, 8, 5, 5, *lengths, *offsets, *firsts)
Path("data.idx").write_bytes(index)
for name in ("data.bin", "flat"):
    Path(name).write_bytes(struct.pack(f"<{len(TOKENS)}H", *TOKENS))

row = ["--batch-size", "1", "--seq-len", str(len(TOKENS) - 1)]
flat = ["flat", "--token-type", "uint16", *row]
first = losses(*flat, "--eos-token", str(END), "--steps", "1", "--save", "run", "--mesh", "cp=3")
# The checkpoint remembers the token.
for found in (
    first + losses(*flat, "--steps", "3", "--resume", "run"),
    losses("data.bin", *row, "--packed", "--steps", "3"),
):
    assert len(found) == 3 and math.dist(found, expected) < 1e-5, (found, expected)
assert math.dist(losses("data.bin", *row, "--steps", "3"), expected) > 1e-3

Path("cut.bin").write_bytes(Path("flat").read_bytes())
Path("cut.idx").write_bytes(index[:-9])
