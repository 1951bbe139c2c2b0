"""The decoding group: the time for each token at batch 1, against transformers and llama.cpp."""

import json
import os
import statistics
from typing import NamedTuple

from harness import Harness, Json, PeerRun, least
from tables import Figure, Row, Table, Unmeasured

MODELS = {"SmolLM2-135M": "HuggingFaceTB/SmolLM2-135M-Instruct", "GPT-2": "openai-community/gpt2"}
WIDTHS = {"f32": 4, "bf16": 2}
PROMPT_TOKENS, NEW_TOKENS = 32, 32


class Work(NamedTuple):
    """The first new token comes with the prompt's pass, and is not timed."""

    threads: int
    prompt: int
    new: int
    rounds: int


def time_kerf(harness: Harness, model: Json, precision: str, work: Work) -> float:
    report = harness.scratch / "report.json"
    words = ["generate", model["folder"], "--inputs", model["prompt"], "--report", report]
    words += ["--outputs", harness.scratch / "tokens.safetensors", "--max-new-tokens", work.new]
    words += ["--ignore-eos", "--threads", work.threads, "--precision", precision]
    means = []
    for _ in range(work.rounds):
        harness.kerf(*words)
        steps = json.loads(report.read_text())["measured"]["step_seconds"]
        means.append(1e3 * statistics.fmean(steps[1 - work.new :]))
    return min(means)


def bytes_per_token(model: Json, precision: str, work: Work) -> float:
    cached = work.prompt + work.new / 2
    return float(WIDTHS[precision] * (model["weights"] + cached * model["cached_per_token"]))


def milliseconds(run: PeerRun | Unmeasured, precision: str) -> Figure:
    return least([run], lambda done: 1e3 * done.report["seconds"][precision])


def measure_model(harness: Harness, name: str, setup: PeerRun | Unmeasured, work: Work) -> Table:
    torch_run = llama_run = setup
    if isinstance(setup, PeerRun):
        model = setup.report["models"][MODELS[name]]
        torch_run = harness.peer("torch_decoding.py", model["folder"], model["prompt"], *work)
        llama_run = harness.peer("llama_decoding.py", model["folder"], harness.scratch, *work)

    table = Table([])
    seconds = llama_run.report["seconds"] if isinstance(llama_run, PeerRun) else None
    if seconds and seconds["bf16"] > seconds["f32"]:
        table.notes.append(
            f"On {name}, llama.cpp is slower in 16 bits than in f32, so it was probably built "
            "without this processor's vector instructions, and is no fair peer."
        )
    for precision in WIDTHS:
        ours: Figure
        share: Figure
        if isinstance(setup, PeerRun):
            ours = time_kerf(harness, model, precision, work)
            rate = 1e3 * bytes_per_token(model, precision, work) / ours
            share = 100 * rate / setup.report["bytes_per_second"]
        else:
            ours = share = setup
        llama = "llama.cpp"
        if isinstance(llama_run, PeerRun) and llama_run.report["types"][precision] != precision:
            llama += f" in {llama_run.report['types'][precision]}"
        token = f"{name}, {precision}: a token"
        table.rows += [
            Row(token, "ms", ours, "transformers", milliseconds(torch_run, precision), 0.5),
            Row(token, "ms", ours, llama, milliseconds(llama_run, precision), 1),
            Row(f"{name}, {precision}: share of the bandwidth", "%", share),
        ]
    return table


def measure(harness: Harness) -> Table:
    threads = len(os.sched_getaffinity(0))
    work = Work(threads, harness.length(PROMPT_TOKENS), harness.length(NEW_TOKENS), harness.rounds)
    plan = {"models": list(MODELS.values()), "small": harness.is_small} | work._asdict()
    setup = harness.peer("decoding_setup.py", harness.scratch, json.dumps(plan))
    table = Table([])
    for name in MODELS:
        part = measure_model(harness, name, setup, work)
        table.rows += part.rows
        table.notes += part.notes
    table.notes.append(
        f"Each side has {threads} threads, and makes {work.new} tokens after {work.prompt}."
    )
    if isinstance(setup, PeerRun):
        rate = setup.report["bytes_per_second"] / 1e9
        table.notes.append(f"As many threads read the memory at {rate:.1f} GB/s.")
    return table
