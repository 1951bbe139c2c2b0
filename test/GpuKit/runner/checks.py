"""Runs the programs of programs.txt against their answers, and under compute-sanitizer."""

import array
import json
import shutil
import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from .build import Build
from .logbook import Logbook, left_cudnn, lines_of, warnings_in
from .machine import count_cores, peer_python
from .processes import Failed, Overdue, Process, Processes, Skipped
from .tables import CHECKED_STEPS, OPTIMIZER, Program, data_in, prompts_in, weights_in

# Ranks that share a GPU wait for each other by turns, and nothing promises that this ends.
SHARED_SECONDS = 60
SANITIZER_TOOLS = {
    # NCCL probes for features with calls that are meant to fail, and kerf checks its own calls.
    "memcheck": ["--report-api-errors", "no"],
    "racecheck": ["--kernel-name", "kns=kerf"],
}

# Takes its log, and gives the words of a pass.
Check = Callable[[Path], str]


def tokens_in(file: Path) -> Sequence[int]:
    """Of a safetensors file that holds nothing else."""
    data = file.read_bytes()
    return array.array("q", data[8 + int.from_bytes(data[:8], "little") :])


class Checks:
    def __init__(self, build: Build, processes: Processes, book: Logbook) -> None:
        self._build, self._processes, self._book = build, processes, book
        self._references: dict[str, Process] = {}
        self._pool = ThreadPoolExecutor(max(1, count_cores() // 2))
        self._outputs = build.folder / "outputs"
        self._outputs.mkdir(parents=True, exist_ok=True)
        # Matmuls that were tuned on a busy GPU must not reach a timed step's cache.
        self._env = {"KERF_CACHE_DIR": str(build.folder / "checked-cache")}

    def is_wide(self, program: Program) -> bool:
        return not (self._model(program) / self._answers_name(program)).exists()

    def start_references(self, programs: Sequence[Program]) -> None:
        """Has PyTorch make the weights and the answers that are too large for the kit to carry."""
        for program in filter(self.is_wide, programs):
            if program.model in self._references:
                continue
            shutil.rmtree(self._answers(program), ignore_errors=True)
            words = [peer_python(), self._build.kit / "torch_answers.py", self._model(program)]
            words += [self._answers(program), "--seq-len", str(program.size("--seq-len"))]
            with suppress(Failed, Skipped):
                log = self._book.path(f"{program.model} answers")
                self._references[program.model] = self._processes.start(words, log)

    def compare(self, programs: Sequence[Program]) -> None:
        self._run_all([(each, each.name, partial(self._compare, each, [])) for each in programs])

    def compare_on_shared_gpus(self, programs: Sequence[Program]) -> None:
        for program in programs:
            check = partial(self._compare, program, ["--share-gpus"])
            self._judge(program, f"{program.name} on shared GPUs", check)

    def sanitize(self, programs: Sequence[Program]) -> None:
        self._run_all(
            [
                (program, f"{program.name} {tool}", partial(self._sanitize, program, tool))
                for program in programs
                for tool in SANITIZER_TOOLS
                if tool == "memcheck" or program.ranks == 1
            ]
        )

    def finish(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _run_all(self, jobs: Sequence[tuple[Program, str, Check]]) -> None:
        """Nothing here is timed, so lone ranks run together. NCCL needs its GPUs to itself."""
        for done in [self._pool.submit(self._judge, *job) for job in jobs if job[0].ranks == 1]:
            done.result()
        for job in jobs:
            if job[0].ranks > 1:
                self._judge(*job)

    def _judge(self, program: Program, label: str, check: Check) -> None:
        log = self._book.path(label)
        try:
            words = check(log)
            if program.expects_cudnn and left_cudnn(log):
                raise Failed(f"{words}, but attention left cuDNN", log)
            self._book.succeed(label, words, warnings_in(log))
        except Skipped as reason:
            self._book.skip(label, str(reason))
        except Failed as failure:
            self._book.fail(label, str(failure), failure.log)

    def _model(self, program: Program) -> Path:
        return self._build.kit / "models" / program.model

    def _answers(self, program: Program) -> Path:
        """The folder that also has the weights."""
        made = self._build.folder / "answers" / program.model
        return made if self.is_wide(program) else self._model(program)

    @staticmethod
    def _answers_name(program: Program) -> str:
        if program.decodes:
            return "tokens.safetensors"
        return "grads.safetensors" if program.trains else "expected.safetensors"

    def _await_reference(self, program: Program) -> None:
        if program.model not in self._references:
            raise Skipped(f"'{peer_python()}' did not start. Set PEER_PYTHON to one with PyTorch")
        try:
            self._processes.wait(self._references[program.model])
        except Failed as failure:
            said = "".join(lines_of(failure.log)[-1:])
            raise Skipped(f"torch_answers.py gave no answers, as {failure}: {said}") from failure

    def _command(self, program: Program, steps: int, output: Path) -> list[object]:
        model = self._model(program)
        words = [self._build.executable(program.name), *weights_in(self._answers(program))]
        if program.decodes:
            return [*words, *prompts_in(model), "--outputs", output]
        if not program.trains:
            inputs = model / "inputs.safetensors"
            return [*words, "--inputs", inputs, "--outputs", output, "--repeat", steps]
        words += [*data_in(model), *OPTIMIZER, "--quiet"]
        return [*words, "--save-grads", output, "--steps", steps]

    def _compare(self, program: Program, options: list[str], log: Path) -> str:
        """The first step is issued call by call, and the others replay a graph. In training the
        gradients are the first's, and the losses check the rest. A forward pass runs twice."""
        if self.is_wide(program):
            self._await_reference(program)
        output, report = self._outputs / f"{log.stem}.safetensors", log.with_suffix(".json")
        expected = self._answers(program) / self._answers_name(program)
        comparison = [self._build.folder / "compare-tensors", output, expected, program.tolerance]
        limit = min(self._processes.limit, SHARED_SECONDS) if options else None
        for steps in [CHECKED_STEPS] if program.trains or program.decodes else [1, CHECKED_STEPS]:
            output.unlink(missing_ok=True)
            words = [*self._command(program, steps, output), "--report", report, *options]
            self._processes.wait(self._processes.start(words, log, self._env), limit)
            if program.decodes:
                return self._compare_tokens(program, output, expected, log)
            try:
                self._processes.wait(self._processes.start(comparison, log, uses_gpu=False))
            except Failed as failure:
                what = "gradients" if program.trains else f"outputs of step {steps}"
                raise Failed(f"the {what} do not match", log) from failure
        distance = lines_of(log)[-1]
        if not program.trains:
            return distance
        return f"{distance}; {self._compare_losses(program, report, log)}"

    @staticmethod
    def _compare_tokens(program: Program, output: Path, expected: Path, log: Path) -> str:
        pairs = list(zip(tokens_in(output), tokens_in(expected), strict=True))
        wrong = sum(token != answer for token, answer in pairs)
        words = f"{wrong} of {len(pairs)} tokens differ"
        if wrong > program.tolerance * len(pairs):
            raise Failed(words, log)
        steps = json.loads(log.with_suffix(".json").read_text())["measured"]["step_seconds"]
        return f"{words}; median step {statistics.median(steps) * 1e3:.3f} ms"

    def _compare_losses(self, program: Program, report: Path, log: Path) -> str:
        files = (report, self._answers(program) / "training.json")
        losses, answers = (json.loads(file.read_text())["losses"] for file in files)
        largest = 0.0
        for step, (loss, answer) in enumerate(zip(losses, answers, strict=False), start=1):
            error = abs(loss / answer - 1)
            if not error <= program.tolerance:
                raise Failed(f"the loss of step {step} is {loss:.6g}, not {answer:.6g}", log)
            largest = max(largest, error)
        return f"losses within {largest:.1e}"

    def _sanitize(self, program: Program, tool: str, log: Path) -> str:
        command = self._command(program, 1, self._outputs / f"{log.stem}.safetensors")
        sanitizer = self._build.sanitizer()
        if not sanitizer:
            raise Skipped("compute-sanitizer is not installed")
        words: list[object] = [sanitizer, "--target-processes", "all", "--error-exitcode", 1]
        words += ["--tool", tool, *SANITIZER_TOOLS[tool], *command]
        try:
            self._processes.wait(self._processes.start(words, log, {"KERF_TUNE_MATMULS": "0"}))
        except Overdue as overdue:
            raise Skipped(f"{overdue}. Raise KIT_SECONDS") from overdue
        return "".join(lines_of(log)[-1:]).strip("= ")
