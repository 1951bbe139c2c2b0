"""Starts kerf and its peers as processes of their own, and times them."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tables import Figure, Unmeasured

HERE = Path(__file__).resolve().parent
Json = dict[str, Any]

NO_PEERS = Unmeasured(
    "PEER_PYTHON names no Python with the peers. To make one: `python3 -m venv ~/peers && "
    "~/peers/bin/pip install torch transformers jax && export PEER_PYTHON=~/peers/bin/python`"
)
SMALL_SIZES = {
    "llama": {
        "num_hidden_layers": 4,
        "hidden_size": 128,
        "intermediate_size": 256,
        "num_attention_heads": 16,
        "num_key_value_heads": 8,
        "vocab_size": 512,
    },
    "gpt2": {"n_layer": 4, "n_embd": 64, "n_head": 4, "vocab_size": 512},
} | dict.fromkeys(
    ["deepseek_v3", "gpt_oss", "mixtral", "qwen3_moe"],
    {"hidden_size": 64, "intermediate_size": 32, "moe_intermediate_size": 16, "vocab_size": 512},
)
SMALL_LENGTH = 16


class Failure(Exception):
    """The arguments are the cause and the remedy."""


class Finished(NamedTuple):
    output: str
    errors: str
    started_at: float  # By time.time(), which a peer can read too.
    seconds: float
    resident_bytes: int  # The peak.


def execute(*words: object, env: dict[str, str] | None = None) -> Finished:
    command = [str(word) for word in words]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started_at, start = time.time(), time.perf_counter()
        try:
            process = subprocess.Popen(
                command, stdout=output, stderr=errors, env=os.environ | (env or {})
            )
        except OSError as error:
            raise Failure(f"cannot start '{command[0]}'", str(error.strerror)) from error
        # Unlike wait(), this gives the peak memory of that one process.
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        done = Finished(output.read(), errors.read(), started_at, seconds, usage.ru_maxrss * 1024)
    if process.returncode != 0:
        said = (done.errors or done.output).strip() or "it printed nothing"
        raise Failure(f"`{shlex.join(command)}` ended with status {process.returncode}", said)
    return done


class PeerRun(NamedTuple):
    report: Json
    process: Finished


def least(runs: Iterable[PeerRun | Unmeasured], figure: Callable[[PeerRun], float]) -> Figure:
    figures = []
    for run in runs:
        if isinstance(run, Unmeasured):
            return run
        figures.append(figure(run))
    return min(figures)


class GpuStep(NamedTuple):
    model: str
    batch: int
    length: int


def gpu_steps() -> list[GpuStep]:
    lines = [line.split() for line in (HERE / "gpu-steps.txt").read_text().splitlines()]
    return [GpuStep(w[0], int(w[1]), int(w[2])) for w in lines if w and w[0] != "#"]


@dataclass
class Harness:
    tools: Path
    scratch: Path
    rounds: int
    is_small: bool
    versions: dict[str, str] = field(default_factory=dict)  # Of what the current group has run.

    def config(self, model: str) -> Json:
        config: Json = json.loads((HERE / "models" / f"{model}.json").read_text())
        return config | SMALL_SIZES[config["model_type"]] if self.is_small else config

    def length(self, tokens: int) -> int:
        return SMALL_LENGTH if self.is_small else tokens

    def file_of(self, config: Json) -> Path:
        with tempfile.NamedTemporaryFile("w", suffix=".json", dir=self.scratch, delete=False) as f:
            json.dump(config, f)
        return Path(f.name)

    def kerf(self, *words: object, cache: Path | None = None) -> Finished:
        env = {"KERF_CACHE_DIR": str(cache or self.scratch / "cache")}
        return execute(self.tools / "kerf", *words, env=env)

    def peer(self, script: str, *words: object) -> PeerRun | Unmeasured:
        """The last line of a script's output is its report."""
        python = os.environ.get("PEER_PYTHON")
        if not python:
            return NO_PEERS
        try:
            process = execute(python, "-B", HERE / "peers" / script, *words)
        except Failure as failure:
            said = failure.args[1].splitlines()[-1]
            return Unmeasured(f"{script} failed under '{python}': {said}")
        try:
            report = json.loads(process.output.splitlines()[-1])
        except (IndexError, ValueError):
            return Unmeasured(f"{script} gave no figures under '{python}'. Is that a Python?")
        self.versions |= report["versions"]
        return PeerRun(report, process)
