"""balance.py LAYER: with frozen scores, the loads and the router's bias follow from a few lines."""

import json
import math
import subprocess
import sys
from pathlib import Path

from training import Model, distance, noise

RATE, STEPS = 0.125, 3
given = {"x": noise([4, 16, 8], 1), "labels": [[3] * 16] * 4, "router": noise([4, 8], 2)}
given |= {"gate": noise([4, 24, 8], 3), "up": noise([4, 24, 8], 4), "down": noise([4, 8, 24], 5)}
given["bias"] = [1.0, 0.0, -0.5, 0.25]

bias, loads = given["bias"], []
for _ in range(STEPS):
    load = [0] * 4
    for token in (token for row in given["x"] for token in row):
        scores = [sum(map(float.__mul__, token, row)) for row in given["router"]]
        for _, expert in sorted((scores[e] + bias[e], e) for e in range(4))[2:]:
            load[expert] += 1
    bias = [b + RATE * ((n < 32) - (n > 32)) for b, n in zip(bias, load, strict=True)]
    loads.append(load)
assert loads[0] != loads[-1], "the bias changes no choice"

model = Model(Path(sys.argv[1]).read_text(), given)
for mesh in ([], ["--mesh", "dp=2,ep=2,tp=2"], ["--mesh", "fsdp=2", "--microbatches", "2"]):
    options = ["--steps", str(STEPS), "--freeze", "router", "--router-bias-rate", str(RATE)]
    files = ["--data", "given", "--metrics", "metrics", "--save", "run", "--overwrite"]
    model.call("train", *mesh, *options, *files)
    subprocess.run(["kerf", "export", "run", "-o", "new"], cwd=model.folder, check=True)
    weights = model.read("new")
    assert distance(weights["bias"], bias) < 1e-6, (mesh, weights["bias"], bias)
    lines = (model.folder / "metrics").read_text().splitlines()
    for line, load in zip(map(json.loads, lines), loads, strict=True):
        assert line["expert_load"] == {"experts": load}, (mesh, line, load)
        assert math.isclose(line["expert_imbalance"], max(load) / 32), (mesh, line)
