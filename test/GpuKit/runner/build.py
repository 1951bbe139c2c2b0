"""Builds the chosen programs in the background, in two waves, so that the first can run sooner."""

import os
import re
import shutil
import time
from concurrent.futures import Future, ThreadPoolExecutor
from math import inf
from pathlib import Path

from .logbook import Logbook, lines_of
from .machine import Gpu, count_cores
from .processes import Failed, Processes, Skipped


def _bring_back_from_the_future(kit: Path) -> None:
    """If the kit's maker had a later clock, the build tool would find everything out of date."""
    now = time.time()
    for path in kit.rglob("*"):
        if path.is_file() and path.stat().st_mtime > now:
            os.utime(path, (now, now))


class Build:
    def __init__(self, kit: Path, gpus: list[Gpu], processes: Processes, book: Logbook) -> None:
        self.kit, self.folder = kit, kit / "build"
        self._gpus, self._processes, self._book = gpus, processes, book
        self._waves: dict[str, Future[None]] = {}
        self._worker = ThreadPoolExecutor(1)

    def start(self, early: list[str], late: list[str]) -> None:
        # Linking again is quick, and a program that no longer builds must not run as it was.
        for name in ("compare-tensors", *early, *late):
            (self.folder / name).unlink(missing_ok=True)
        configured = self._worker.submit(self._configure, early, late)
        for wave, names in (("early", early), ("late", late)):
            if names:
                built = self._worker.submit(self._build, wave, configured)
                self._waves |= dict.fromkeys(names, built)

    def executable(self, name: str) -> Path:
        """Waits for it. If it failed to build, that has been reported once already."""
        self._waves[name].result()
        if not (self.folder / name).exists():
            raise Skipped("it was not built")
        return self.folder / name

    def finish(self) -> None:
        self._worker.shutdown()

    def sanitizer(self) -> str | None:
        cache = self.folder / "CMakeCache.txt"
        text = cache.read_text() if cache.exists() else ""
        compilers = re.findall(r"^CMAKE_CUDA_COMPILER:\w+=(.*)/", text, re.MULTILINE)
        return shutil.which("compute-sanitizer", path=":".join([*compilers, *os.get_exec_path()]))

    def _attempt(self, label: str, words: list[object]) -> bool:
        try:
            process = self._processes.start(words, self._book.path(label), uses_gpu=False)
            self._processes.wait(process, limit=inf)
        except Failed as failure:
            self._book.fail(label, str(failure), failure.log)
            return False
        return True

    def _configure(self, early: list[str], late: list[str]) -> bool:
        _bring_back_from_the_future(self.kit)
        words: list[object] = ["cmake", "-S", self.kit, "-B", self.folder]
        words += ["-DKIT_EARLY=" + ";".join(early), "-DKIT_LATE=" + ";".join(late)]
        if not (self.folder / "CMakeCache.txt").exists():
            words += ["-G", "Ninja" if shutil.which("ninja") else "Unix Makefiles"]
        own = sorted({gpu.capability.replace(".", "") + "-real" for gpu in self._gpus})
        words.append("-DCMAKE_CUDA_ARCHITECTURES=" + (os.environ.get("CUDAARCHS") or ";".join(own)))
        if not self._attempt("configure", words):
            return False
        for line in lines_of(self._book.path("configure")):
            if re.match("-- .*(CUDA compiler identification|NCCL|cuDNN|cuBLASLt)", line):
                self._book.say(line.removeprefix("-- "))
        return True

    def _build(self, wave: str, configured: Future[bool]) -> None:
        if not configured.result():
            return
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or count_cores()
        keep_going = ["-k", "0"] if (self.folder / "build.ninja").exists() else ["-k"]
        # The late wave runs beside timed steps, which need a core to launch their kernels.
        words: list[object] = ["nice", "-n", "19"] if wave == "late" else []
        words += ["cmake", "--build", self.folder, "--parallel", jobs, "--target", wave]
        if self._attempt(f"build {wave}", [*words, "--", *keep_going]):
            self._book.announce(f"The {wave} programs are built.")
