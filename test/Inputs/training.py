"""Trains and runs small models whose tensors are given as nested lists."""

import json
import math
import random
import subprocess
import tempfile
from pathlib import Path

import tensors


def noise(shape, seed, low=-1.0, high=1.0):
    draw = random.Random(seed)

    def fill(sizes):
        return [fill(sizes[1:]) for _ in range(sizes[0])] if sizes else draw.uniform(low, high)

    return fill(shape)


def flat(nested):
    return [x for row in nested for x in flat(row)] if isinstance(nested, list) else [nested]


def distance(actual, expected):
    return math.dist(actual, expected) / (math.hypot(*expected) or 1)


def cross_entropy(logits, labels, smoothing=0.0):
    """Both are flat."""
    classes, losses = len(logits) // len(labels), []
    for token, label in enumerate(labels):
        row = logits[token * classes : (token + 1) * classes]
        if label != -100:
            expected = (1 - smoothing) * row[label] + smoothing * sum(row) / classes
            losses.append(math.log(sum(map(math.exp, row))) - expected)
    return sum(losses) / len(losses)


class Model:
    """`given` has the weights, the inputs and the labels."""

    def __init__(self, text, given):
        self.scratch = tempfile.TemporaryDirectory()
        self.folder, self.given = Path(self.scratch.name), given
        (self.folder / "model.mlir").write_text(text)

    def call(self, command, *options, given=None, layouts=None):
        tensors.save(self.folder / "given", given or self.given, floats="F64")
        (self.folder / "map.json").write_text(json.dumps(layouts or {}))
        words = ["kerf", command, "model.mlir", "--weights", "given", "--layout-map", "map.json"]
        done = subprocess.run([*words, *options], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def read(self, name):
        return {key: values for key, (_, values) in tensors.read(self.folder / name).items()}

    def loss(self, given=None, smoothing=0.0):
        """From a forward pass on one rank, so it owes nothing to the training step."""
        self.call("run", "--inputs", "given", "--outputs", "out", given=given)
        return cross_entropy(self.read("out")["output_0"], flat(self.given["labels"]), smoothing)

    def step(self, *options, layouts=None):
        """The report and the gradients of one step."""
        files = ["--data", "given", "--report", "report", "--save-grads", "grads"]
        self.call("train", "--steps", "1", *files, *options, layouts=layouts)
        return json.loads((self.folder / "report").read_text()), self.read("grads")

    def weights_after_step(self, *options):
        self.step("--save", "checkpoint", "--overwrite", *options)
        subprocess.run(["kerf", "export", "checkpoint", "-o", "new"], cwd=self.folder, check=True)
        return self.read("new")
