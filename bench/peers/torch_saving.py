"""torch_saving.py BYTES FILE REPEATS: times torch.save and fsync of that many bytes of tensors.

The last line of the output is the report.
"""

# mypy: disable-error-code="import-not-found"

import json
import os
import statistics
import sys
import timeit

import torch

TENSORS = 128


def save(state: object, path: str) -> None:
    with open(path, "wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file.fileno())


if __name__ == "__main__":
    tensors = [torch.randn(int(sys.argv[1]) // 4 // TENSORS) for _ in range(TENSORS)]
    times = timeit.repeat(lambda: save(tensors, sys.argv[2]), number=1, repeat=int(sys.argv[3]))
    report = {"versions": {"torch": torch.__version__}, "seconds": statistics.median(times)}
    print(json.dumps(report), flush=True)
