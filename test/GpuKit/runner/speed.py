"""Times and profiles the training steps of gpu-steps.txt: kerf's, and then PyTorch's.

PyTorch's processes start with the run. They import and compile while the kit builds and checks, say
`ready`, and wait for their turn. Whatever is timed has the GPU to itself.
"""

import json
import os
import statistics
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .build import Build
from .logbook import Logbook, left_cudnn, lines_of, warnings_in
from .machine import count_cores, peer_python
from .processes import Failed, Process, Processes, Skipped
from .profiles import Profile
from .tables import Step, data_in

WARM_UP_STEPS, TIMED_STEPS, PROFILED_STEPS = 5, 20, 3
LAST_TIMED = WARM_UP_STEPS + TIMED_STEPS
# For each peer, the bound on kerf's time over its own.
TARGETS = {"eager": 1.0, "compile": 0.9}
# The sides draw different weights from one distribution, so their first losses are this near.
FIRST_LOSS_TOLERANCE = 0.05


class Timing(NamedTuple):
    milliseconds: float
    first_loss: float
    last_loss: float

    def losses(self) -> str:
        return f"the loss went from {self.first_loss:.3f} to {self.last_loss:.3f}"


def _read_timing(metrics: Path) -> Timing | None:
    """Both sides write a line after each step, so the times outlive a profile that fails."""
    lines = metrics.read_text().split("\n")[:-1] if metrics.exists() else []
    if len(lines) < LAST_TIMED:
        return None
    steps = [json.loads(line) for line in lines[:LAST_TIMED]]
    seconds = statistics.median(step["seconds"] for step in steps[WARM_UP_STEPS:])
    first, last = (float("nan" if steps[i]["loss"] is None else steps[i]["loss"]) for i in (0, -1))
    return Timing(seconds * 1e3, first, last)


class Speed:
    def __init__(self, gpu: str, build: Build, processes: Processes, book: Logbook) -> None:
        self._gpu, self._build, self._processes, self._book = gpu, build, processes, book
        self._own: dict[Step, Timing] = {}
        self._waiting: dict[tuple[Step, str], Process | None] = {}

    def start_peers(self, steps: Sequence[Step], sides: Sequence[str]) -> None:
        workers = max(1, count_cores() // max(1, len(steps)))
        env = {"TORCHINDUCTOR_COMPILE_THREADS": str(workers)}
        for step, side in ((step, side) for side in sides for step in steps):
            model = self._build.kit / "models" / step.name
            words: list[object] = [peer_python(), self._build.kit / "torch_gpu.py"]
            words += [model / "config.json", "--data", model / "tokens.bin", "--wait"]
            words += ["--seq-len", step.length, "--steps", LAST_TIMED, *self._options(step, side)]
            words += ["--compile"] if side == "compile" else []
            # In a shared cache, a paused process could hold a lock that the timed one needs.
            env["TORCHINDUCTOR_CACHE_DIR"] = str(self._build.folder / "inductor" / step.name)
            self._waiting[step, side] = None
            with suppress(Failed, Skipped):
                log = self._file(step, side, ".log")
                self._waiting[step, side] = self._processes.start(words, log, env)

    def time_kerf(self, steps: Sequence[Step]) -> None:
        for step in steps:
            try:
                self._take_own_steps(step)
                self._conclude(step, "kerf", None)
            except (Failed, Skipped) as problem:
                self._conclude(step, "kerf", problem)

    def awaits(self, side: str) -> list[Step]:
        return [step for step, own in self._waiting if own == side]

    def time_peers(self, side: str, only_if_ready: bool = False) -> None:
        """Takes them as they become ready, and otherwise in the table's order."""
        while left := self.awaits(side):
            ready = [step for step in left if self._is_ready(self._waiting[step, side])]
            if only_if_ready and not ready:
                return
            step = (ready or left)[0]
            try:
                self._take_peer_steps(self._waiting.pop((step, side)))
                self._conclude(step, side, None)
            except Failed as failure:
                said = "".join(lines_of(failure.log)[-1:])[:300]
                self._conclude(step, side, Skipped(f"torch_gpu.py failed, as {failure}: {said}"))
            except Skipped as reason:
                self._conclude(step, side, reason)

    def leave_out(self, step: Step, side: str, reason: str) -> None:
        self._book.skip(f"{step.name} {side}", f"not measured: {reason}")
        self._record(step, side, "-", reason)

    def _file(self, step: Step, side: str, suffix: str) -> Path:
        return self._book.path(f"{step.name} {side}", suffix)

    def _options(self, step: Step, side: str) -> list[object]:
        """Those that both sides take."""
        metrics, profile = self._file(step, side, ".jsonl"), self._file(step, side, "-profile")
        words: list[object] = ["--lr", "1e-4", "--metrics", metrics]
        return [*words, "--profile", profile, "--profile-active", PROFILED_STEPS]

    def _take_own_steps(self, step: Step) -> None:
        words = [self._build.executable(step.name), *self._options(step, "kerf"), "--quiet"]
        words += data_in(self._build.kit / "models" / step.name)
        words += ["--profilers", "kernel", "--profile-wait", LAST_TIMED, "--profile-warmup", 1]
        words += ["--steps", LAST_TIMED + 1 + PROFILED_STEPS]
        log = self._file(step, "kerf", ".log")
        env = {"KERF_CACHE_DIR": str(self._build.folder / "timed-cache")}
        try:
            with self._processes.pausing_gpu_users():
                self._processes.wait(self._processes.start(words, log, env))
        except Failed as failure:
            for line in lines_of(log):
                if line.startswith("error: ") and " of device memory" in line:
                    raise Skipped(line.removeprefix("error: ")) from failure
            raise

    @staticmethod
    def _is_ready(peer: Process | None) -> bool:
        return not peer or peer.has_ended() or "ready" in lines_of(peer.log)

    def _take_peer_steps(self, peer: Process | None) -> None:
        if not peer:
            raise Skipped(f"'{peer_python()}' did not start. Set PEER_PYTHON to one with PyTorch")
        # Compiling a whole model takes longer than any run.
        self._processes.wait(peer, 3 * self._processes.limit, until=lambda: self._is_ready(peer))
        with self._processes.pausing_gpu_users(but=peer):
            peer.tell("go")
            self._processes.wait(peer)

    def _record(self, step: Step, side: str, milliseconds: str, remark: str) -> None:
        line = [step.name, side, milliseconds, remark.replace("\t", " ")]
        self._book.append("times.tsv", "\t".join(line))

    def _conclude(self, step: Step, side: str, problem: Failed | Skipped | None) -> None:
        label, log = f"{step.name} {side}", self._file(step, side, ".log")
        timing = _read_timing(self._file(step, side, ".jsonl"))
        if not timing and isinstance(problem, Skipped):
            self.leave_out(step, side, str(problem))
            return
        if not timing or self._doubt(step, timing):
            cause = self._doubt(step, timing) if timing else str(problem or "it wrote no times")
            self._book.fail(label, cause, log)
            self._record(step, side, "-", f"{cause}; see {log}")
            return

        verdict = f"median step {timing.milliseconds:.2f} ms"
        if side == "kerf":
            self._own[step] = timing
        elif step in self._own:
            ratio, target = self._own[step].milliseconds / timing.milliseconds, TARGETS[side]
            outcome = "met" if ratio <= target else "missed"
            verdict += f"; kerf takes {ratio:.3f} of it, target {target:g}: {outcome}"
        remarks = [f"{self._setting(step, side)}; {timing.losses()}", *warnings_in(log)]
        self._record(step, side, f"{timing.milliseconds:.2f}", "; ".join(remarks))
        kinds = self._write_profile(step, side, problem)
        if isinstance(problem, Failed):
            self._book.fail(label, f"{verdict}, but in the profile {problem}", log)
        elif step.expects_cudnn and left_cudnn(log):
            self._book.fail(label, f"{verdict}, but attention left cuDNN; {kinds}", log)
        else:
            self._book.succeed(label, verdict, [*remarks, kinds])

    def _doubt(self, step: Step, timing: Timing) -> str:
        """A time counts only if the steps learnt their one batch, and it is kerf's batch."""
        if not timing.last_loss < timing.first_loss:
            return timing.losses()
        wanted = self._own.get(step, timing).first_loss
        if abs(timing.first_loss / wanted - 1) > FIRST_LOSS_TOLERANCE:
            return f"{timing.losses()}, but kerf starts at {wanted:.3f}"
        return ""

    def _setting(self, step: Step, side: str) -> str:
        if side != "kerf":
            lines = lines_of(self._file(step, side, ".log"))
            return next((line for line in lines if line.startswith("PyTorch ")), "PyTorch")
        mode = os.environ.get("KERF_CUDNN")
        work = f"{step.batch} x {step.length} tokens on {self._gpu}"
        return f"{work}, KERF_CUDNN={mode}" if mode else work

    def _write_profile(self, step: Step, side: str, problem: Exception | None) -> str:
        try:
            profile = Profile(self._file(step, side, "-profile") / "trace.json", PROFILED_STEPS)
        except (OSError, ValueError, KeyError) as error:
            return f"there is no profile: {problem or error}"
        text = f"{step.name} {side}: {profile.by_kind()}\n{profile.by_kernel()}\n"
        self._book.append("profiles.txt", text)
        return profile.by_kind()
