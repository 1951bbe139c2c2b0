"""Measures kerf beside its peers, and prints a table for each group.

docs/performance.md has the method of each row.
"""

import argparse
import dataclasses
import json
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import compile_time
import context
import convolutions
import cpu_step
import cuda_counts
import decoding
import experts
import gpu_step
import objectives
import ordering
import published
import saving
from harness import HERE, Failure, Harness, Json
from tables import Table

GROUPS: dict[str, Callable[[Harness], Table | published.Estimates]] = {
    "compile": compile_time.measure,
    "convolutions": convolutions.measure,
    "cpu": cpu_step.measure,
    "decoding": decoding.measure,
    "experts": experts.measure,
    "context": context.measure,
    "ordering": ordering.measure,
    "objectives": objectives.measure,
    "saving": saving.measure,
    "cuda": cuda_counts.measure,
    "gpu": gpu_step.measure,
    "published": published.measure,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="PEER_PYTHON names a Python with torch, transformers and jax.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)} (all)")
    add("--json", type=Path, metavar="FILE", help="also write the figures there")
    add("--tools", type=Path, metavar="DIR", help="the folder that holds kerf (build/bin)")
    add("--rounds", type=int, default=3, metavar="N", help="runs of each timed command (3)")
    add("--small", action="store_true", help="shrink the models, to try the set-up")
    options = parser.parse_intermixed_args()
    for group in options.groups:
        if group not in GROUPS:
            parser.error(f"'{group}' is not a group; they are {', '.join(GROUPS)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def describe_machine() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{name[1] if name else platform.machine()}, {cores} cores, {memory:.0f} GiB"


def run_group(harness: Harness, group: str) -> Json:
    print(f"\n## {group}\n", flush=True)
    harness.versions = {}
    load, start = os.getloadavg()[0], time.monotonic()
    table = GROUPS[group](harness)
    seconds, loads = time.monotonic() - start, [load, os.getloadavg()[0]]
    if harness.is_small and isinstance(table, Table):
        table.rows = [dataclasses.replace(r, max_ratio=None, max_ours=None) for r in table.rows]
    if harness.is_small:
        table.notes.append("With --small, the figures are not those of the models that they name.")
    if harness.versions:
        table.notes.append(", ".join(map(" ".join, harness.versions.items())) + ".")
    table.notes.append(
        f"The group took {seconds:.0f} s. The load average was {loads[0]:.2f} before it, "
        f"and {loads[1]:.2f} after."
    )
    print(table.markdown(), flush=True)
    facts = {"versions": harness.versions, "seconds": seconds, "load_averages": loads}
    return table.as_json() | facts


def save(path: Path | None, results: Json) -> None:
    try:
        if path:
            path.write_text(json.dumps(results, indent=1) + "\n")
    except OSError as error:
        raise Failure(f"cannot write '{path}': {error.strerror}", "change --json") from error


def run(options: argparse.Namespace, scratch: Path) -> None:
    tools = (options.tools or HERE.parent / "build" / "bin").resolve()
    if not (tools / "kerf").is_file():
        raise Failure(f"there is no kerf in '{tools}'", "run ./dev build, or change --tools")
    harness = Harness(tools, scratch, options.rounds, options.small)
    version, machine = harness.kerf("--version").output.strip(), describe_machine()
    results: Json = {"kerf": version, "machine": machine, "small": options.small, "groups": {}}
    save(options.json, results)
    print(f"{version}, on {machine}.")
    for group in options.groups or GROUPS:
        results["groups"][group] = run_group(harness, group)
        save(options.json, results)


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            run(options, Path(scratch))
    except Failure as failure:
        sys.exit("error: {}\nnote: {}".format(*failure.args))


if __name__ == "__main__":
    main()
