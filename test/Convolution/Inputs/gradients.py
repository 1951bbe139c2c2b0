"""gradients.py [OPTION...]: network.mlir's gradients against differences, and on meshes."""

import sys
from pathlib import Path

from training import Model, distance, flat, noise

SHAPES = {"stem.weight": [5, 3, 3, 3], "depthwise.weight": [5, 5, 3], "up.weight": [5, 4, 4, 1]}
MESHES = [
    ("h=5", [None, None, "h", None]),
    ("h=3,w=2", [None, None, "h", "w"]),
    ("h=2,w=3", [None, None, ["w", "h"], None]),
    ("h=2,tp=2", [None, None, "h", None]),
    ("fsdp=2,h=2", ["fsdp", None, "h", None]),
]

text = (Path(__file__).parent / "network.mlir").read_text()
given = {name: noise(shape, name, -0.4, 0.4) for name, shape in SHAPES.items()}
given |= {"x": noise([2, 3, 23, 10], 1), "labels": [[[i % 5 for i in range(19)]] * 4] * 2}
exact = Model(text.replace("f32", "f64"), given)
_, expected = exact.step()


def moved(x, direction, length):
    if isinstance(x, list):
        return [moved(*pair, length) for pair in zip(x, direction, strict=True)]
    return x + length * direction


direction = {name: noise(shape, 7) for name, shape in SHAPES.items()}
slope = sum(g * d for n in SHAPES for g, d in zip(expected[n], flat(direction[n]), strict=True))
ahead, behind = (
    exact.loss(given | {name: moved(given[name], direction[name], h) for name in SHAPES})
    for h in (1e-7, -1e-7)
)
assert abs(slope) > 1e-3 and abs(slope - (ahead - behind) / 2e-7) < 1e-4 * abs(slope), slope

model = Model(text, given)
for mesh, layout in MESHES[1:2] if sys.argv[1:] else MESHES:
    report, found = model.step("--mesh", mesh, *sys.argv[1:], layouts={"x": layout})
    for name in SHAPES:
        assert distance(found[name], expected[name]) < 1e-5, f"{name} differs on {mesh}"
