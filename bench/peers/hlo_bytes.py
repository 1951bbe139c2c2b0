"""The bytes that one device of a partitioned HLO module sends, in the ring model.

XLA's partitioner leaves two savings to later passes, which run only for GPUs. Both are counted as
made: an all-reduce of which each device keeps one piece is a reduce-scatter, and two reductions
that are only added up are one.
"""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

LINE = re.compile(
    r"^\s*(?:ROOT )?%(?P<name>\S+) = (?P<type>\([^=]*?\)|\S+) (?P<op>[a-z-]+)"
    r"\((?P<operands>[^)]*)\)(?P<rest>.*)$",
    re.MULTILINE,
)
# In units of the result's size, for a group of n.
SHARES: dict[str, Callable[[int], float]] = {
    "all-reduce": lambda n: 2 * (n - 1) / n,
    "all-gather": lambda n: (n - 1) / n,
    "all-to-all": lambda n: (n - 1) / n,
    "reduce-scatter": lambda n: n - 1,
    "collective-permute": lambda _: 1,
}


@dataclass
class Sent:
    op: str
    groups: str
    members: int
    size: int  # Of the result, in bytes.


def size_of(types: str) -> int:
    arrays = re.findall(r"(?:pred|[a-z]+(\d+))\[([\d,]*)\]", types)
    return sum(
        int(bits or 8) // 8 * math.prod(map(int, re.findall(r"\d+", shape)))
        for bits, shape in arrays
    )


def groups_of(attributes: str) -> tuple[str, int]:
    """Their text, and their size."""
    if found := re.search(r"replica_groups=(mesh\[([^]]*)\][^{]*\{([^}]*)\})", attributes):
        axes = dict(re.findall(r"'([^']+)'=(\d+)", found[2]))
        used = re.findall(r"'([^']+)'(?::\(\d+\)(\d+))?", found[3])
        return found[1], math.prod(int(part or axes[name]) for name, part in used)
    if found := re.search(r"replica_groups=(\[\d+,(\d+)\]\S*)", attributes):
        return found[1], int(found[2])
    if found := re.search(r"replica_groups=(\{\{([^}]*)\}\S*)", attributes):
        return found[1], len(found[2].split(","))
    return "", 2  # A permute has pairs.


def bytes_sent(hlo: str) -> float:
    lines = list(LINE.finditer(hlo))
    operands = [re.findall(r"%([\w.-]+)", line["operands"]) for line in lines]
    readers = Counter(name for names in operands for name in names)
    # Each collective is filed under the last value that is nothing but its result.
    results: dict[str, Sent] = {}
    for line, names in zip(lines, operands, strict=True):
        op, size = line["op"], size_of(line["type"])
        if op in SHARES:
            results[line["name"]] = Sent(op, *groups_of(line["rest"]), size)
            continue
        own = [name for name in names if name in results and readers[name] == 1]
        if not own:
            continue
        first, last = results[own[0]], results[own[-1]]
        if (
            op == "dynamic-slice"
            and first.op == "all-reduce"
            and first.size == size * first.members
        ):
            first.op, first.size = "reduce-scatter", size
        elif op == "add" and len(own) == 2 and first == last and "reduce" in first.op:
            del results[own[1]]
        elif op not in ("reshape", "transpose", "copy"):
            continue
        results[line["name"]] = results.pop(own[0])
    return float(sum(SHARES[sent.op](sent.members) * sent.size for sent in results.values()))
