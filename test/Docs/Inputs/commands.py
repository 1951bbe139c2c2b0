"""Runs the shell blocks of the manual, and compares the output that they show.

Each page gets one shell, in a scratch folder that mirrors the root of the checkout.
docs/development.md describes the blocks and their markers.
"""

import argparse
import difflib
import functools
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pages import Block, split

ROOT = Path(__file__).resolve().parents[3]
MIRRORED = ["LICENSE", "bench", "clusters", "examples", "python-free-examples", "test"]
GAP, ANY_TEXT = "...", "…"
UNTESTED_SHELLS = {"", "bash", "shell", "zsh"}


@dataclass
class Step:
    index: int  # In the page: of the first line of the output if one is shown, else of the block.
    command: str
    shown: list[str] | None = None


def steps_of(block: Block) -> list[Step]:
    if block.language == "sh":
        return [Step(block.start, "\n".join(block.lines))]
    steps = []
    for index, line in enumerate(block.lines, block.start):
        if line.startswith("$ "):
            steps.append(Step(index + 1, line[2:], []))
        elif steps[-1].command.endswith("\\"):
            steps[-1] = Step(index + 1, f"{steps[-1].command}\n{line}", [])
        else:
            steps[-1].shown.append(line)
    return steps


@functools.cache
def words_of_help(*command: str) -> set[str]:
    done = subprocess.run([*command, "--help"], capture_output=True, text=True, check=False)
    return set(re.findall(r"[\w-]+", done.stdout))


def unknown_words(command: str):
    """The flags of kerf's tools, and the verbs of ./dev, that their help does not have."""
    bare = re.sub(r"#.*|'[^'\n]*'", "", command).replace("\\\n", " ")
    for part in re.split(r"\n|\||&&", bare):
        words = shlex.split(part)
        for at, word in enumerate(words):
            flags = [own.split("=")[0] for own in words[at + 1 :] if re.match(r"--?[a-z]", own)]
            if word == "./dev":
                known, flags = words_of_help(str(ROOT / "dev")), words[at + 1 : at + 2]
            elif word == "kerf":
                known = words_of_help(*words[at : at + 2])
            elif word in ("kerf-opt", "kerf-translate"):
                known = words_of_help(word)
            else:
                continue
            yield from (f"{word} has no {flag}" for flag in flags if flag not in known)


def pattern_of(line: str) -> str:
    return "(?:.*\n)*" if line == GAP else ".*".join(map(re.escape, line.split(ANY_TEXT))) + "\n"


def matches(shown: list[str], printed: list[str]) -> bool:
    text = "".join(line + "\n" for line in printed)
    return re.fullmatch("".join(map(pattern_of, shown)), text) is not None


def updated(shown: list[str], printed: list[str]) -> list[str]:
    """All that is printed; or, if `shown` has gaps, the nearest printed line for each other."""
    if not any(line == GAP or ANY_TEXT in line for line in shown):
        return printed
    lines = []
    for line in shown:
        if line == GAP or any(matches([line], [own]) for own in printed):
            lines.append(line)
        else:
            lines += difflib.get_close_matches(line, printed, 1, 0)
    return lines


def run(steps: list[Step], build: Path, mpirun: str) -> tuple[list[list[str]], bool]:
    """What each step printed, up to the first that fails; and whether none did."""
    script = f'set -e -o pipefail\nmpirun() {{ command {mpirun or "mpirun"} "$@"; }}\n'
    for step in steps:
        # A command that is shown with its error is meant to fail.
        fails = step.shown and step.shown[0].startswith("error: ")
        command = f"if {step.command}\nthen exit 1; fi" if fails else step.command
        script += f"printf '\\0'\n{command}\n"
    with tempfile.TemporaryDirectory() as scratch:
        for name in MIRRORED:
            (Path(scratch) / name).symlink_to(ROOT / name)
        (Path(scratch) / "build").symlink_to(build)
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    return [text.splitlines() for text in done.stdout.split("\0")[1:]], done.returncode == 0


def faults_of(page: Path, options: argparse.Namespace):
    steps = []
    for block in split(page)[1]:
        markers = block.markers
        if block.language in UNTESTED_SHELLS:
            yield f"{page}:{block.start}: the block's language must be sh, console or not a shell"
        if "first" in markers:
            steps.append(Step(block.start, markers["first"]))
        if "file" in markers:
            text = shlex.quote("\n".join(block.lines))
            steps.append(Step(block.start, f"printf '%s\\n' {text} > {markers['file']}"))
        if block.language not in ("sh", "console"):
            continue
        if "not run" in markers or (markers.get("needs") == "mpi" and not options.mpirun):
            for step in steps_of(block):
                yield from (f"{page}:{step.index}: {own}" for own in unknown_words(step.command))
        else:
            steps += steps_of(block)

    outputs, succeeded = run(steps, options.build, options.mpirun)
    if not succeeded:
        printed = "\n".join(outputs.pop()[-20:])
        step = steps[len(outputs)]
        yield f"{page}:{step.index}: wrong exit status from\n{step.command}\n{printed}"
    for step, printed in reversed(list(zip(steps, outputs, strict=False))):
        if step.shown is None or matches(step.shown, printed):
            continue
        new = updated(step.shown, printed)
        if options.update and matches(new, printed):
            lines = page.read_text().splitlines()
            lines[step.index : step.index + len(step.shown)] = new
            page.write_text("\n".join(lines) + "\n")
        else:
            right = new if matches(new, printed) else printed
            change = "\n".join([*difflib.unified_diff(step.shown, right, lineterm="")][3:])
            yield f"{page}:{step.index}: the output differs; see --update\n{change}"


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="README.md and docs/*.md by default")
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default=ROOT / "build")
    parser.add_argument("--mpirun", default="", help="the launcher and its options")
    parser.add_argument("--update", action="store_true", help="rewrite the output that is shown")
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.build / 'bin'}{os.pathsep}{os.environ['PATH']}"
    pages = options.pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return "\n".join(fault for page in pages for fault in faults_of(page, options)) or None


if __name__ == "__main__":
    sys.exit(main())
