"""The cuda group: what can be counted of a bf16 training step without a GPU."""

import json
import math
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import nvcc
from harness import GpuStep, Harness, Json, gpu_steps
from tables import Figure, Row, Table, Unmeasured

BF16_BYTES = 2
# AdamW reads and writes a weight and its two averages, in f32.
OPTIMIZER_BYTES = 2 * 3 * 4


class Emitted(NamedTuple):
    project: Path
    program: Json


def emit(harness: Harness, config: Json, step: GpuStep, *options: str) -> Emitted:
    project = Path(tempfile.mkdtemp(dir=harness.scratch))
    words = ["compile", harness.file_of(config), "--train", "--precision", "bf16", *options]
    words += ["--batch-size", step.batch, "--seq-len", harness.length(step.length)]
    harness.kerf(*words, "-o", project)
    pieces = re.findall(r'R"json\((.*?)\)json"', (project / "program.cu").read_text(), re.S)
    return Emitted(project, json.loads("".join(pieces)))


def count_launches(program: Json) -> int:
    """A batch of launches is one, and so is a call of a library."""
    return sum(not each.get("launch", {}).get("alongside") for each in program["step"])


def bytes_of(instruction: Json) -> float:
    return float(instruction["notes"].get("bytes", 0))


def depth_key(config: Json) -> str:
    return "n_layer" if config["model_type"] == "gpt2" else "num_hidden_layers"


def least_bytes(config: Json, tokens: int, parameters: int) -> int:
    """What the step would move if all but its products, attention and AdamW were free.

    Each of those reads its operands once and writes its results once. The count comes from the
    config, so no choice of the compiler changes it.
    """
    if config["model_type"] == "gpt2":
        width = keys = config["n_embd"]
        inner = widened = 4 * width
    else:
        width, inner = config["hidden_size"], config["intermediate_size"]
        keys = width // config["num_attention_heads"] * config["num_key_value_heads"]
        widened = 2 * inner

    def linear(inputs: int, outputs: int) -> int:
        # The product and its two gradients each touch one matrix of each of these sizes.
        return 3 * (tokens * inputs + inputs * outputs + tokens * outputs)

    # Query, key, value and result: once forward, and backward again and as gradients.
    attention = 3 * tokens * (2 * width + 2 * keys)
    layer = linear(width, width + 2 * keys) + attention + linear(width, width)
    layer += linear(width, widened) + linear(inner, width)
    elements = config[depth_key(config)] * layer + linear(width, config["vocab_size"])
    return int(BF16_BYTES * elements + OPTIMIZER_BYTES * parameters)


def count_parameters(program: Json) -> int:
    weights = [each for each in program["bindings"] if each["role"] == "parameter"]
    return sum(math.prod(shape) for shape in {w["name"]: w["shape"] for w in weights}.values())


def count_step(harness: Harness, step: GpuStep, program: Json) -> list[Row]:
    config = harness.config(step.model)
    layers = config[depth_key(config)]
    shallow = emit(harness, config | {depth_key(config): layers // 2}, step).program
    launches = count_launches(program)
    per_layer = (launches - count_launches(shallow)) / (layers - layers // 2)
    moved = sum(map(bytes_of, program["step"]))
    floor = least_bytes(config, step.batch * harness.length(step.length), count_parameters(program))
    return [
        Row(f"{step.model}: launches in a layer", "", per_layer),
        Row(f"{step.model}: launches in a step", "", launches),
        Row(f"{step.model}: bytes through memory", "GB", moved / 1e9, "Floor", floor / 1e9),
    ]


def describe_code(subject: str, kernels: list[nvcc.Kernel] | Unmeasured) -> Table:
    registers: Figure
    spilled: Figure
    wide: Figure
    notes = []
    if isinstance(kernels, Unmeasured):
        registers = spilled = wide = kernels
    else:
        registers = max(kernel.registers for kernel in kernels)
        spilled = sum(kernel.spilled_bytes for kernel in kernels)
        accesses = sum((kernel.accesses for kernel in kernels), Counter[int]())
        wide = 100 * accesses[128] / accesses.total()
        spilling = (kernel for kernel in kernels if kernel.spilled_bytes)
        notes = [f"{subject}: `{nvcc.name_of(k)}` spills {k.spilled_bytes} B." for k in spilling]
    rows = [
        Row(f"{subject}: spills", "B", spilled, max_ours=0),
        Row(f"{subject}: most registers in a kernel", "", registers),
        Row(f"{subject}: 128-bit loads and stores", "%", wide),
    ]
    return Table(rows, notes)


def weigh_accesses(model: str, program: Json, kernels: list[nvcc.Kernel]) -> Table:
    """A count of instructions gives a tiny kernel the weight of a huge one. This does not."""
    moved: dict[int, float] = {}
    for each in program["step"]:
        if "launch" in each:
            index = each["launch"]["kernel"]
            moved[index] = moved.get(index, 0) + bytes_of(each)
    narrow = {}
    for index, total in moved.items():
        name = f"k{index}_{program['kernels'][index]}"
        accesses = sum((k.accesses for k in kernels if name in k.symbol), Counter[int]())
        bits = sum(width * count for width, count in accesses.items())
        narrow[name] = total * (1 - 128 * accesses[128] / bits if bits else 1)
    whole = sum(moved.values())
    share = 100 * (1 - sum(narrow.values()) / whole)
    notes = [
        f"{model}: `{name}` moves {size / 1e9:.3g} GB in narrower accesses."
        for name, size in narrow.items()
        if size > whole / 50
    ]
    return Table([Row(f"{model}: the same, by the bytes that they move", "%", share)], notes)


def measure(harness: Harness) -> Table:
    compiler = nvcc.find()
    parts = []
    for step in gpu_steps():
        project, program = emit(harness, harness.config(step.model), step)
        parts.append(Table(count_step(harness, step, program)))
        if isinstance(compiler, Unmeasured):
            parts.append(describe_code(step.model, compiler))
            continue
        kernels = nvcc.build(compiler, project, project / "program.cu").kernels
        parts += [describe_code(step.model, kernels), weigh_accesses(step.model, program, kernels)]

    seconds: Figure
    if isinstance(compiler, Unmeasured):
        seconds = compiler
    else:
        harness.versions["nvcc"] = nvcc.version(compiler)
        step = GpuStep("llama-3-8b", batch=8, length=2048)
        project, _ = emit(harness, harness.config(step.model), step, "--mesh", "fsdp=2,tp=4")
        sources = sorted((project / "runtime").rglob("*.cu"))
        runtime = [k for source in sources for k in nvcc.build(compiler, project, source).kernels]
        seconds, kernels = nvcc.build(compiler, project, project / "program.cu", is_portable=True)
        parts += [describe_code("The runtime", runtime), describe_code(step.model, kernels)]
    parts.append(Table([Row("llama-3-8b: nvcc's time", "s", seconds, max_ours=120)]))

    counted = "Nothing ran on a GPU: launches and bytes are counted from the program."
    notes = [counted, *(note for part in parts for note in part.notes)]
    return Table([row for part in parts for row in part.rows], notes)
