"""same_statistics.py FILE FILE: the two must agree in all but the layouts, up to rounding."""

import json
import math
import sys
from pathlib import Path

first, second = (list(map(json.loads, Path(p).read_text().splitlines())) for p in sys.argv[1:])
assert first
for a, b in zip(first, second, strict=True):
    figures = {key: (a.pop(key), b.pop(key)) for key in ("mean", "std", "min", "max")}
    assert {**a, "layout": None} == {**b, "layout": None}, (a, b)
    # A gradient that is zero but for rounding has no scale of its own.
    margin = 1e-3 * max(abs(pair[0]) for pair in figures.values()) + 1e-7
    assert all(math.isclose(*pair, abs_tol=margin) for pair in figures.values()), (a, figures)
