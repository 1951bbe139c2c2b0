"""Builds the kit's programs, runs them on this machine's GPUs, checks them and times them."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.build import Build
from runner.checks import Checks
from runner.logbook import Logbook
from runner.machine import count_cores, count_visible, find_gpus
from runner.processes import Processes
from runner.speed import TARGETS, Speed
from runner.tables import Program, Step, read_programs, read_steps

KIT = Path(__file__).resolve().parent
STAGES = ("first", "kerf", "eager", "compile", "checks", "sanitizer", "shared")
# To end what still runs, and to pack the logs.
CLOSING_SECONDS = 3


def seconds(text: str) -> float:
    if not float(text) > 0:
        raise ValueError(text)
    return float(text)


def parse_options(programs: Sequence[Program], steps: Sequence[Step]) -> argparse.Namespace:
    statuses = "Exit status: 0 passed; 1 something failed; 2 wrong usage; 77 nothing could run."
    parser = argparse.ArgumentParser(prog="./run", description=__doc__, epilog=statuses)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="only these of programs.txt or gpu-steps.txt")
    add("--speed", action="store_true", help="name all of gpu-steps.txt")
    add("--share-gpus", action="store_true", help="also run programs with more ranks than GPUs")
    add("--stages", metavar="LIST", help=f"only some of {','.join(STAGES)}")
    add("--deadline", type=seconds, default=540, metavar="SECONDS", help="end by then (540)")
    add("--logs", type=Path, default=KIT / "build/logs", metavar="DIR", help="(build/logs)")
    add("--pack", action="store_true", help="put the detailed logs in DIR as one archive")
    options = parser.parse_intermixed_args()

    known = [each.name for each in programs] + [each.name for each in steps]
    for name in options.names:
        if name not in known:
            parser.error(f"'{name}' is not a program of programs.txt or gpu-steps.txt")
    options.names += [step.name for step in steps if options.speed]
    options.names = options.names or known
    options.stages = list(STAGES[:-1]) if options.stages is None else options.stages.split(",")
    options.stages += ["shared"] if options.share_gpus else []
    for stage in options.stages:
        if stage not in STAGES:
            parser.error(f"'{stage}' is not a stage; they are {', '.join(STAGES)}")
    times = {"kerf", *TARGETS}
    has_steps = any(step.name in options.names for step in steps)
    has_programs = any(program.name in options.names for program in programs)
    if not any(has_steps if stage in times else has_programs for stage in options.stages):
        parser.error("kerf, eager and compile take the names of gpu-steps.txt, and only they do")
    if os.environ.get("KERF_CUDNN", "") not in ("", "on", "off", "nondeterministic"):
        parser.error("KERF_CUDNN is not on, off or nondeterministic")
    try:
        options.limit = seconds(os.environ.get("KIT_SECONDS") or "120")
    except ValueError:
        parser.error("KIT_SECONDS is not a number of seconds above 0")
    return options


@dataclass
class Agenda:
    """What each stage has to do."""

    first: list[Program]
    timed: list[Step]
    sides: list[str]
    checked: list[Program]
    sanitized: list[Program]
    shared: list[Program]
    too_large: list[Program]


def plan(
    options: argparse.Namespace,
    programs: Sequence[Program],
    steps: Sequence[Step],
    gpus: int,
    checks: Checks,
) -> Agenda:
    def during(stage: str, some: list[Program]) -> list[Program]:
        return some if stage in options.stages else []

    named = [program for program in programs if program.name in options.names]
    fitting = [program for program in named if program.ranks <= gpus]
    rest = [program for program in named if program.ranks > gpus]
    first = during("first", [program for program in fitting if program == programs[0]])
    shared = during("shared", rest) if gpus else []
    return Agenda(
        first=first,
        timed=[step for step in steps if step.name in options.names],
        sides=[side for side in ("kerf", *TARGETS) if side in options.stages],
        checked=during("checks", [program for program in fitting if program not in first]),
        # A full-width layer would take minutes there.
        sanitized=during("sanitizer", [each for each in fitting if not checks.is_wide(each)]),
        shared=shared,
        too_large=during("checks", [program for program in rest if program not in shared]),
    )


def follow(
    agenda: Agenda, build: Build, checks: Checks, speed: Speed, processes: Processes, book: Logbook
) -> None:
    own = agenda.timed if "kerf" in agenda.sides else []
    early = [program.name for program in agenda.first] + [step.name for step in own]
    later = (program.name for program in agenda.checked + agenda.sanitized + agenda.shared)
    build.start(early, [name for name in dict.fromkeys(later) if name not in early])
    speed.start_peers(agenda.timed, [side for side in agenda.sides if side in TARGETS])
    checks.start_references(agenda.first + agenda.checked + agenda.shared)

    def stage(title: str, has_work: object, work: Callable[[], None]) -> None:
        if has_work:
            book.announce(title)
            work()
            book.pack()

    def sanitize() -> None:
        with processes.sparing(max(0, processes.seconds_left()) / 2 if agenda.shared else 0):
            checks.sanitize(agenda.sanitized)

    stage("One small program", agenda.first, lambda: checks.compare(agenda.first))
    stage("kerf's steps", own, lambda: speed.time_kerf(own))
    stage("PyTorch's steps", speed.awaits("eager"), lambda: speed.time_peers("eager"))
    # The GPU does not wait for torch.compile while there are checks to run.
    speed.time_peers("compile", only_if_ready=True)
    stage("The checks", agenda.checked, lambda: checks.compare(agenda.checked))
    stage("torch.compile's steps", speed.awaits("compile"), lambda: speed.time_peers("compile"))
    stage("compute-sanitizer", agenda.sanitized, sanitize)
    stage("Shared GPUs", agenda.shared, lambda: checks.compare_on_shared_gpus(agenda.shared))


def main() -> int:
    programs, steps = read_programs(KIT / "programs.txt"), read_steps(KIT / "gpu-steps.txt")
    options = parse_options(programs, steps)
    processes = Processes(options.deadline - CLOSING_SECONDS, options.limit)
    book = Logbook(options.logs.resolve(), KIT / "build/unpacked" if options.pack else None)
    gpus = find_gpus()
    count = count_visible(gpus)
    kinds = " / ".join(sorted({gpu.name for gpu in gpus}))
    build = Build(KIT, gpus, processes, book)
    checks, speed = Checks(build, processes, book), Speed(kinds, build, processes, book)
    agenda = plan(options, programs, steps, count, checks)

    if count == 0:
        for program in agenda.too_large:
            book.skip(program.name, "there is no GPU")
        for step, side in ((step, side) for step in agenda.timed for side in agenda.sides):
            speed.leave_out(step, side, "there is no GPU")
        return book.close()

    book.say(f"GPUs: {count} x {kinds}, driver {gpus[0].driver}; {count_cores()} cores")
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        follow(agenda, build, checks, speed, processes, book)
        for program in agenda.too_large:
            book.skip(program.name, f"needs {program.ranks} GPUs, or --share-gpus")
    except KeyboardInterrupt:
        book.fail("the run", "it was interrupted", None)
    finally:
        processes.end_all()
        build.finish()
        checks.finish()
    return book.close()


if __name__ == "__main__":
    sys.exit(main())
