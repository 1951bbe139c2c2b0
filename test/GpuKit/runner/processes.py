"""Starts every process of a run, ends it by the deadline, and keeps it off a GPU that is timed."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

POLL_SECONDS = 0.02
GRACE_SECONDS = 1


class Skipped(Exception):
    """There is no answer, and that is not the program's fault."""


class Failed(Exception):
    def __init__(self, cause: str, log: Path) -> None:
        super().__init__(cause)
        self.log = log


class Overdue(Failed):
    """A process ran past its own limit."""


class Process:
    """It leads a group of its own, so that a signal reaches its ranks or its compile workers."""

    def __init__(self, words: Sequence[object], log: Path, env: Mapping[str, str]) -> None:
        self.log = log
        with log.open("a") as output:
            try:
                self.child = subprocess.Popen(
                    [str(word) for word in words],
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    env={**os.environ, **env},
                    process_group=0,
                    bufsize=0,
                )
            except OSError as error:
                raise Failed(f"cannot start '{words[0]}': {error.strerror}", log) from error

    def has_ended(self) -> bool:
        return self.child.poll() is not None

    def send(self, number: signal.Signals) -> None:
        if not self.has_ended():
            with suppress(ProcessLookupError):
                os.killpg(self.child.pid, number)

    def tell(self, line: str) -> None:
        assert self.child.stdin
        with suppress(BrokenPipeError):
            self.child.stdin.write(f"{line}\n".encode())

    def end(self) -> None:
        """SIGTERM comes first, because Ninja must pass it on to the compilers."""
        for numbers in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
            for number in numbers:
                self.send(number)
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(GRACE_SECONDS)


class Processes:
    def __init__(self, seconds: float, limit: float) -> None:
        self.deadline = time.monotonic() + seconds
        self.limit = limit
        self._on_gpu: list[Process] = []
        self._all: list[Process] = []
        self._lock = threading.Lock()

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def start(
        self,
        words: Sequence[object],
        log: Path,
        env: Mapping[str, str] | None = None,
        uses_gpu: bool = True,
    ) -> Process:
        with self._lock:
            if self.seconds_left() <= 0:
                raise Skipped("the deadline came first")
            process = Process(words, log, env or {})
            self._all.append(process)
            if uses_gpu:
                self._on_gpu.append(process)
        return process

    def wait(
        self, process: Process, limit: float | None = None, until: Callable[[], bool] | None = None
    ) -> None:
        """Returns when the process has succeeded, or when `until` holds."""
        limit = limit or self.limit
        due = time.monotonic() + limit
        while not process.has_ended():
            if until and until():
                return
            if self.seconds_left() <= 0:
                process.end()
            elif time.monotonic() > due:
                process.end()
                raise Overdue(f"it was stopped after {limit:g} s", process.log)
            time.sleep(POLL_SECONDS)
        status = process.child.returncode
        if status != 0 and self.seconds_left() <= 0:
            raise Skipped("the deadline came first")
        if status != 0:
            how = f"signal {-status}" if status < 0 else f"status {status}"
            raise Failed(f"it ended with {how}", process.log)

    @contextmanager
    def pausing_gpu_users(self, but: Process | None = None) -> Iterator[None]:
        """Even a process that only compiles may launch a kernel, so none is trusted to be idle."""
        others = [process for process in self._on_gpu if process is not but]
        for process in others:
            process.send(signal.SIGSTOP)
        try:
            yield
        finally:
            for process in others:
                process.send(signal.SIGCONT)

    @contextmanager
    def sparing(self, seconds: float) -> Iterator[None]:
        """Brings the deadline forward for a while, to leave time for what follows."""
        self.deadline -= seconds
        try:
            yield
        finally:
            self.deadline += seconds

    def end_all(self) -> None:
        with self._lock:
            self.deadline = float("-inf")
        endings = [threading.Thread(target=process.end) for process in self._all]
        for ending in endings:
            ending.start()
        for ending in endings:
            ending.join()
