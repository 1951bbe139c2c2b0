"""Sums a Chrome trace by kernel. kerf's profiler and PyTorch's both write that format."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ON_THE_GPU = ("kernel", "gpu_memcpy", "gpu_memset")
# PyTorch's trace has only names. A Triton kernel is named after the ops around it, so it is first.
KINDS_OF_NAMES = {
    "fused": "^triton_(poi|red|per|for)",
    "attention": "flash|fmha|sdpa",
    "matmul": "gemm|nvjet|cutlass|cublas|^triton_tem",
    "optimizer": "multi_tensor_apply",
}


@dataclass
class Total:
    calls: int = 0
    microseconds: float = 0
    flops: float = 0
    bytes: float = 0


def _identify(event: dict[str, Any]) -> tuple[str, str]:
    """Gives the kind and the name."""
    arguments, name = event.get("args", {}), event["name"]
    if "kind" not in arguments:
        kinds = (kind for kind, pattern in KINDS_OF_NAMES.items() if re.search(pattern, name))
        return next(kinds, "other"), name
    shape = " x ".join(map(str, arguments.get("batch_m_n_k", [])))
    return arguments["kind"], arguments.get("kernel") or shape or arguments["kind"]


class Profile:
    def __init__(self, trace: Path, steps: int) -> None:
        self._steps = steps
        self._totals: dict[tuple[str, str], Total] = defaultdict(Total)
        for event in json.loads(trace.read_text(errors="replace"))["traceEvents"]:
            if event.get("cat") in ON_THE_GPU:
                total, arguments = self._totals[_identify(event)], event.get("args", {})
                total.calls += 1
                total.microseconds += event["dur"]
                total.flops += arguments.get("flops", 0)
                total.bytes += arguments.get("bytes", 0)
        self._microseconds = sum(total.microseconds for total in self._totals.values())
        if not self._microseconds:
            raise ValueError("the trace has no kernel")

    def _milliseconds(self, microseconds: float) -> float:
        return microseconds / self._steps / 1e3

    def by_kind(self) -> str:
        kinds: dict[str, float] = defaultdict(float)
        for (kind, _), total in self._totals.items():
            kinds[kind] += total.microseconds
        ranked = sorted(kinds.items(), key=lambda pair: -pair[1])
        parts = ", ".join(f"{kind} {self._milliseconds(time):.2f}" for kind, time in ranked)
        return f"profiled kernels take {self._milliseconds(self._microseconds):.2f} ms: {parts}"

    def by_kernel(self) -> str:
        lines = ["ms a step  share  calls  TFLOP/s     GB/s  kind            kernel"]
        ranked = sorted(self._totals.items(), key=lambda pair: -pair[1].microseconds)
        for (kind, name), total in ranked:
            time = total.microseconds
            rates = "".join(
                f"{amount / time / unit:9.0f}" if amount and time else " " * 9
                for amount, unit in ((total.flops, 1e6), (total.bytes, 1e3))
            )
            lines.append(
                f"{self._milliseconds(time):9.3f} {time / self._microseconds:6.1%} "
                f"{total.calls / self._steps:6.4g}{rates}  {kind:15} {name[:150]}"
            )
        return "\n".join(lines)
