"""budgets.py MODEL OPTION...: checks --recompute auto between the memory of none and of full."""

import json
import subprocess
import sys

JOB = [*sys.argv[1:], "--train", "--batch-size", "8", "--seq-len", "31"]


def kerf(*words):
    return subprocess.run(["kerf", *words], check=True, stdout=subprocess.PIPE).stdout


def memory(*options):
    return json.loads(kerf("plan", *JOB, "--json", *options))["memory"]["total"]


most, least = memory(), memory("--recompute", "full")
found = set()
for part in (0.3, 0.7):
    budget = int(least + part * (most - least))
    options = ["--recompute", "auto", "--max-memory", str(budget)]
    found.add(memory(*options))
    kerf("check", *JOB, *options)
assert len(found) == 2 and least < min(found), (least, found, most)
