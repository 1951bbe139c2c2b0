"""The ordering group: sorts, top-k and scatters on one thread, against PyTorch."""

import array
import functools
import json
import math
import random
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness import Harness, PeerRun, least
from tables import Row, Table

REPEATS = 3  # In each round. The fastest counts.
SMALL_LIMIT = 64


class Case(NamedTuple):
    """`top` takes the largest `taken` of each of the rows of `length`. `add` and `replace` write
    `taken` rows of that length into a table of `rows`."""

    work: str
    kind: str
    rows: int
    length: int
    taken: int


CASES = [
    Case("Top 8 of 128, in 16,384 rows", "top", 16384, 128, 8),
    Case("Top 2 of 8, in 65,536 rows", "top", 65536, 8, 2),
    Case("Top 50 of 150,000, in 8 rows", "top", 8, 150_000, 50),
    Case("Sort 150,000, in 8 rows", "top", 8, 150_000, 150_000),
    Case("Sort 4,000,000", "top", 1, 4_000_000, 4_000_000),
    Case("Add 2,000,000 numbers into 100,000", "add", 100_000, 1, 2_000_000),
    Case("Add 16,384 rows of 512 into 4,096", "add", 4096, 512, 16384),
    Case("Replace 1,024 rows of 512 in 16,384", "replace", 16384, 512, 1024),
]


def shrunk(case: Case) -> Case:
    return Case(case.work, case.kind, *(min(size, SMALL_LIMIT) for size in case[2:]))


def shapes_of(case: Case) -> dict[str, list[int]]:
    shapes = {"x": [case.rows, case.length]}
    if case.kind != "top":
        shapes |= {"updates": [case.taken, case.length], "index": [case.taken]}
    return shapes


def tensor(shape: Sequence[int], element: str) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


def model_of(case: Case) -> str:
    types = {n: tensor(s, "i64" if n == "index" else "f32") for n, s in shapes_of(case).items()}
    arguments = ", ".join(f'%{name}: {t} {{kerf.input = "{name}"}}' for name, t in types.items())
    x = types["x"]
    if case.kind == "top":
        indices, values = (tensor([case.rows, case.taken], each) for each in ("i64", "f32"))
        return f"""func.func @main({arguments}) -> ({values}, {indices}) {{
          %i = kerf.argsort descending %x dim 1 : ({x}) -> {indices}
          %y = kerf.gather "bv,bk->bk" %x[%i] : ({x}, {indices}) -> {values}
          return %y, %i : {values}, {indices}
        }}"""
    return f"""func.func @main({arguments}) -> {x} {{
      %y = kerf.scatter {case.kind} "nd,n->vd" %updates[%index] into %x
          : ({types["updates"]}, {types["index"]}, {x}) -> {x}
      return %y : {x}
    }}"""


def write_inputs(path: Path, case: Case) -> Path:
    draw, header, body = random.Random(0), {}, b""
    for name, shape in shapes_of(case).items():
        count = math.prod(shape)
        if name == "index":
            data = array.array("q", draw.choices(range(case.rows), k=count)).tobytes()
        else:
            data = array.array("f", (draw.gauss() for _ in range(count))).tobytes()
        dtype, span = "I64" if name == "index" else "F32", [len(body), len(body) + len(data)]
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": span}
        body += data
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)
    return path


def time_kerf(harness: Harness, case: Case) -> float:
    model, report = harness.scratch / "ordering.mlir", harness.scratch / "report.json"
    model.write_text(model_of(case))
    words = ["--inputs", write_inputs(harness.scratch / "inputs.safetensors", case)]
    words += ["--outputs", harness.scratch / "outputs.safetensors", "--report", report]
    harness.kerf("run", model, *words, "--threads", 1, "--repeat", harness.rounds * REPEATS)
    return float(min(json.loads(report.read_text())["measured"]["step_seconds"]))


def peer_milliseconds(work: str, run: PeerRun) -> float:
    return 1e3 * float(run.report["seconds"][work])


def measure(harness: Harness) -> Table:
    cases = [shrunk(case) if harness.is_small else case for case in CASES]
    peer = harness.peer("torch_ordering.py", json.dumps(cases), harness.rounds * REPEATS)
    rows = []
    for case in cases:
        theirs = least([peer], functools.partial(peer_milliseconds, case.work))
        rows.append(Row(case.work, "ms", 1e3 * time_kerf(harness, case), "PyTorch", theirs))
    return Table(rows)
