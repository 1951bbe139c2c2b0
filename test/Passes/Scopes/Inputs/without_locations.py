"""without_locations.py MODEL.mlir OPTIONS [PASS] prints the exec module of a model, and fails
unless it is the same when every pass is given no locations, or misleading ones.

OPTIONS are those of --kerf-parallelize. PASS is added after the tp solver.
"""

import itertools
import re
import subprocess
import sys
from pathlib import Path


def kerf_opt(text: str, *flags: str) -> subprocess.CompletedProcess:
    return subprocess.run(
        ["kerf-opt", "--verify-each=0", *flags], input=text, capture_output=True, text=True
    )


def run(text: str, passes: list[str]) -> str:
    done = kerf_opt(text, f"--pass-pipeline=builtin.module({','.join(passes)})")
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def misnamed(text: str) -> str:
    """Each op that has a scope claims, in its location, to be in the loss."""
    return re.sub(r"^(.* = (?:kerf|dist)\..*kerf\.scope.*)$", r'\1 loc("(loss)")', text, flags=re.M)


model = Path(sys.argv[1]).read_text()
listing = kerf_opt("", "--dump-pass-pipeline", f"--kerf-parallelize={sys.argv[2]}", "--kerf-lower")
passes = [line.strip(" ,") for line in listing.stderr.splitlines() if line.startswith("  ")]
solved = 1 + next(at for at, name in enumerate(passes) if name.startswith("kerf-solve-tp"))
passes[solved:solved] = sys.argv[3:]
expected = run(model, passes)

stripped = [step for name in passes for step in ("strip-debuginfo", name)]
assert run(model, stripped) == expected, "stripping the locations changed the program"

text = model
cuts = [0, solved, passes.index("kerf-localize"), passes.index("kerf-join-matmuls"), len(passes)]
for first, last in itertools.pairwise(cuts):
    text = run(misnamed(text), passes[first:last])
assert text == expected, "other locations changed the program"
print(expected)
