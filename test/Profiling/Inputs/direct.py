"""direct.py write DIR | check DIR, for two-layers.mlir.

Writes its weights and a batch; or compares DIR/stats with a step that is computed here.
"""

import json
import math
import random
import statistics
import sys
from pathlib import Path

import tensors

random.seed(1)
folder = Path(sys.argv[2])


def draw(rows, columns):
    return [[random.randint(-64, 64) / 64 for _ in range(columns)] for _ in range(rows)]


def transposed(a):
    return [list(column) for column in zip(*a, strict=True)]


def product(a, b):
    return [[math.fsum(map(math.prod, zip(r, c, strict=True))) for c in transposed(b)] for r in a]


x, up, down = draw(7, 4), draw(11, 4), draw(5, 11)
labels = [random.randrange(5) for _ in x]
if sys.argv[1] == "write":
    tensors.write(folder / "weights", [f"up.weight={up}", f"down.weight={down}"])
    tensors.write(folder / "batch.safetensors", [f"x={x}", f"labels={labels}"])
    sys.exit()

h = product(x, transposed(up))
a = [[math.tanh(value) for value in row] for row in h]
y = product(a, transposed(down))
dy = [
    [
        (math.exp(value) / sum(map(math.exp, row)) - (at == label)) / len(x)
        for at, value in enumerate(row)
    ]
    for row, label in zip(y, labels, strict=True)
]
da = product(dy, down)
dh = [[g * (1 - v * v) for g, v in zip(*rows, strict=True)] for rows in zip(da, a, strict=True)]
expected = {
    ("up", "input"): x,
    ("up", "output"): h,
    ("up", "output_gradient"): dh,
    ("up", "weight"): up,
    ("up", "weight_gradient"): product(transposed(dh), x),
    ("down", "input"): a,
    ("down", "output"): y,
    ("down", "output_gradient"): dy,
    ("down", "weight"): down,
    ("down", "weight_gradient"): product(transposed(dy), a),
}
for line in map(json.loads, (folder / "stats").read_text().splitlines()):
    matrix = expected.pop((line["module"], line["role"]))
    values = sum(matrix, [])
    assert line["shape"] == [len(matrix), len(matrix[0])] and line["nans"] == line["infs"] == 0
    for key, figure in dict(mean=statistics.mean, std=statistics.stdev, min=min, max=max).items():
        assert math.isclose(line[key], figure(values), abs_tol=2e-6), (line, key, figure(values))
assert not expected, expected
