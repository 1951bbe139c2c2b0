"""Compiles an emitted project's CUDA files, and reads what ptxas and the PTX say of each kernel."""

import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from harness import execute
from tables import Unmeasured

HOPPER = "--generate-code=arch=compute_90a,code=sm_90a"
# With HOPPER, this is what an emitted project builds by default.
PORTABLE = "--generate-code=arch=compute_80,code=compute_80"

RESOURCES = re.compile(
    r"Compiling entry function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers", re.S
)
# Gives the modifiers, the type's width in bits, and what the address starts from.
ACCESS = re.compile(r"\b(?:ld|st)((?:\.[\w:]+)*)\.[bsuf](\d+)\s[^;[]*\[([%\w]+)")
OTHER_SPACES = re.compile(r"\.(?:param|shared|local|const)")


class Kernel(NamedTuple):
    symbol: str
    registers: int
    spilled_bytes: int
    accesses: Counter[int]  # The loads and stores of global memory, by their width in bits.


class Built(NamedTuple):
    seconds: float
    kernels: list[Kernel]


def find() -> Path | Unmeasured:
    """Looks where an emitted project does."""
    toolkits = [os.environ.get("CUDA_HOME"), "/usr/local/cuda"]
    folders = [os.environ.get("PATH", ""), *(f"{each}/bin" for each in toolkits if each)]
    found = shutil.which(os.environ.get("CUDACXX") or "nvcc", path=os.pathsep.join(folders))
    if found is None:
        return Unmeasured("there is no nvcc. Install the CUDA toolkit, or set CUDACXX")
    return Path(found)


def version(nvcc: Path) -> str:
    found = re.search(r"\bV([\d.]+)", execute(nvcc, "--version").output)
    return found[1] if found else "of an unknown version"


def name_of(kernel: Kernel) -> str:
    return execute("c++filt", "--no-params", kernel.symbol).output.strip()


def count_accesses(ptx: str) -> Counter[int]:
    """Counts those of global and generic addresses.

    An argument's own address, with no index added, is that of a scalar such as the learning rate.
    No compiler could widen its load, so it is left out.
    """
    scalars = set(re.findall(r"ld\.param\.[bu]64\s+(%\w+),", ptx))
    casts = re.findall(r"cvta\.to\.global\.u64\s+(%\w+), (%\w+);", ptx)
    scalars |= {result for result, source in casts if source in scalars}
    widths: Counter[int] = Counter()
    for modifiers, bits, address in ACCESS.findall(ptx):
        if not OTHER_SPACES.search(modifiers) and address not in scalars:
            lanes = re.search(r"\.v(\d)", modifiers)
            widths[int(bits) * (int(lanes[1]) if lanes else 1)] += 1
    return widths


def read_kernels(ptxas_log: str, ptx: str) -> list[Kernel]:
    _, *pieces = re.split(r"\.entry\s+(\w+)", ptx)
    bodies = dict(zip(pieces[::2], pieces[1::2], strict=True))
    return [
        Kernel(symbol, int(registers), int(spilled), count_accesses(bodies[symbol]))
        for symbol, spilled, registers in RESOURCES.findall(ptxas_log)
    ]


def build(nvcc: Path, project: Path, source: Path, is_portable: bool = False) -> Built:
    runtime = project / "runtime"
    with tempfile.TemporaryDirectory() as folder:
        words = ["-O3", "-DNDEBUG", "-std=c++17", HOPPER, *[PORTABLE] * is_portable]
        words += [f"-I{runtime}/include", f"-I{runtime}/lib/Runtime/CUDA"]
        words += ["-Xptxas=-v", "--keep", f"--keep-dir={folder}"]
        done = execute(nvcc, *words, "-c", source, "-o", Path(folder, "object.o"))
        (ptx,) = Path(folder).glob("*.compute_90a.ptx" if is_portable else "*.ptx")
        return Built(done.seconds, read_kernels(done.errors, ptx.read_text()))
