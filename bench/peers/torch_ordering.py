"""torch_ordering.py CASES REPEATS: times each case of ordering.py in PyTorch, on one thread.

CASES is a JSON list. The last line of the output is the report.
"""

# mypy: disable-error-code="import-not-found"

import json
import sys
import timeit
from collections.abc import Callable

import torch


def prepare(kind: str, rows: int, length: int, count: int) -> Callable[[], object]:
    x = torch.randn(rows, length)
    if kind == "top" and count == length:
        return lambda: torch.sort(x, descending=True, stable=True)
    if kind == "top":
        return lambda: torch.topk(x, count)
    index, updates = torch.randint(rows, (count,)), torch.randn(count, length)
    # PyTorch has a faster path for vectors.
    x, updates = x.squeeze(1), updates.squeeze(1)
    write = torch.index_add if kind == "add" else torch.index_copy
    return lambda: write(x, 0, index, updates)


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    seconds = {
        work: min(timeit.repeat(prepare(*case), number=1, repeat=int(sys.argv[2])))
        for work, *case in json.loads(sys.argv[1])
    }
    print(json.dumps({"versions": {"torch": torch.__version__}, "seconds": seconds}), flush=True)
