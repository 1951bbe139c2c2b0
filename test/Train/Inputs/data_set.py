"""data_set.py MODEL: each pass takes every row once, in an order that only the seed decides."""

import itertools
import json
import math
import subprocess
import sys
from pathlib import Path

import tensors

ROWS = [[(3 * row + 5 * at * at + row * at) % 17 for at in range(6)] for row in range(6)]


def losses_of(data, options):
    command = ["kerf", "train", sys.argv[1], "--data", data, "--report", "report", "--quiet"]
    subprocess.run([*command, *options.split()], check=True)
    return json.loads(Path("report").read_text())["losses"]


def losses(rows, options):
    tensors.save(Path("rows"), {"input_ids": rows, "labels": rows})
    return losses_of("rows", options)


alone = [losses([row], "--lr 0 --steps 1")[0] for row in ROWS]
single = losses(ROWS, "--lr 0 --batch-size 1 --steps 12")
for done in (single[:6], single[6:]):
    assert math.dist(sorted(done), sorted(alone)) < 1e-5, (done, alone)
assert math.dist(single[:6], single[6:]) > 1e-3 and math.dist(single[:6], alone) > 1e-3

# The second batch of four ends one pass and begins the next.
means = [sum(single[first : first + 4]) / 4 for first in (0, 4, 8)]
assert math.dist(losses(ROWS, "--lr 0 --batch-size 4 --steps 3 --mesh dp=3"), means) < 1e-5

whole = losses(ROWS, "--batch-size 4 --steps 5")
parts = losses(ROWS, "--batch-size 4 --steps 2 --save run --mesh pp=2")
parts += losses(ROWS, "--steps 5 --resume run --mesh fsdp=2")
assert math.dist(parts, whole) < 1e-4, (parts, whole)


def losses_of_folder(name, cuts, options):
    Path(name).mkdir(exist_ok=True)
    for number, (first, end) in enumerate(itertools.pairwise([0, *cuts, len(ROWS)])):
        part = {"input_ids": ROWS[first:end], "labels": ROWS[first:end]}
        tensors.save(Path(name, f"{number}.safetensors"), part)
    return losses_of(name, options)


# How the rows are cut into files changes neither their order nor a checkpoint's place in them.
assert losses_of_folder("three", [1, 4], "--batch-size 4 --steps 5") == whole
parts = losses_of_folder("two", [3], "--batch-size 3 --steps 1 --save cut")
parts += losses_of_folder("three", [1, 4], "--steps 4 --resume cut --mesh dp=3")
assert math.dist(parts, losses(ROWS, "--batch-size 3 --steps 4")) < 1e-4
