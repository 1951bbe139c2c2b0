"""Runs clang-tidy on every compiled source, except those that have passed as they are now.

A verdict is keyed by the checks, the flags and the contents of everything that the source includes,
so it holds across checkouts. The build must be up to date.

usage: tidy.py BUILD [SOURCE...]
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
CHECKS = ROOT / ".clang-tidy"
PLUGIN = ROOT / ".ci" / "OwnCodeOnly.cpp"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kerf-tidy"


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


def includes_by_source(build: Path) -> dict[Path, list[Path]]:
    """Ninja lists each object file, and under it the source and all that it includes."""
    found = {}
    for record in output_of("ninja", "-C", str(build), "-t", "deps").split("\n\n"):
        paths = [build / line.strip() for line in record.splitlines()[1:]]
        for source in (path for path in paths if path.suffix in (".c", ".cpp", ".cu")):
            found[source] = [path for path in paths if path.suffix != ".pch"]
    return found


def build_plugin(settings: bytes) -> Path:
    """A plugin that hid too much would pass every file, so a new one must first find a fault."""
    plugin = CACHE / f"{hashlib.sha256(settings).hexdigest()}.so"
    if plugin.exists():
        return plugin
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        built, faulty = Path(folder) / "plugin.so", Path(folder) / "faulty.cpp"
        headers = output_of("llvm-config-22", "--includedir").strip()
        flags = ["-std=c++20", "-shared", "-fPIC", "-DNDEBUG", "-Wall", "-Werror"]
        subprocess.run(["clang++-22", *flags, "-isystem", headers, PLUGIN, "-o", built], check=True)
        faulty.write_text("#include <cstddef>\nnamespace n { int *Bad_Name = 0; }\n")
        command = [TIDY, f"--load={built}", f"--config-file={CHECKS}", str(faulty), "--"]
        said = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        if "modernize-use-nullptr" not in said or "readability-identifier-naming" not in said:
            sys.exit(f"error: with {PLUGIN.name}, clang-tidy misses a known fault\n{said}")
        return built.replace(plugin)


def main(build: Path, chosen: list[Path]) -> int:
    settings = output_of(TIDY, "--version").encode() + digest_of(CHECKS) + digest_of(PLUGIN)
    includes = includes_by_source(build)
    CACHE.mkdir(parents=True, exist_ok=True)
    plugin = build_plugin(settings)

    def passes(entry: dict[str, str]) -> bool:
        source = Path(entry["file"])
        key = hashlib.sha256(settings + entry["command"].replace(str(ROOT), "").encode())
        for path in includes[source]:
            key.update(digest_of(path))
        verdict = CACHE / key.hexdigest()
        if not verdict.exists():
            command = [TIDY, "--quiet", f"--load={plugin}", "-p", str(build), str(source)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                print(done.stdout or done.stderr, flush=True)
                return False
            verdict.touch()
        return True

    entries = json.loads((build / "compile_commands.json").read_text())
    own = [entry for entry in entries if not Path(entry["file"]).is_relative_to(build)]
    if unknown := set(chosen) - {Path(entry["file"]) for entry in own}:
        sys.exit(f"error: the build does not compile {min(unknown)}")
    own = [entry for entry in own if not chosen or Path(entry["file"]) in chosen]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, own)).count(False)
    print(f"clang-tidy: {len(own) - failures} of {len(own)} files are clean")
    return 1 if failures else 0


if __name__ == "__main__":
    folder, *sources = (Path(argument).resolve() for argument in sys.argv[1:])
    sys.exit(main(folder, sources))
