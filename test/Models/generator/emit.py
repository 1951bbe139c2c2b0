"""Writes one case's directory."""

import copy
import json
import shutil
import zipfile
from collections import Counter
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.export import ExportedProgram
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from .case import Case, Inputs, randomise

TOLERANCE = {torch.float32: 1e-5, torch.float16: 5e-3, torch.bfloat16: 4e-2}


class WidenCasts(TorchFunctionMode):
    """Turns a model's hard-coded float32 casts (norms, RoPE, softmax) into float64."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def widen(value: Any) -> Any:
            return torch.float64 if value is torch.float32 else value

        func = Tensor.double if func is Tensor.float else func
        return func(*map(widen, args), **{k: widen(v) for k, v in (kwargs or {}).items()})


@torch.no_grad()
def forward(model: nn.Module, inputs: Inputs) -> list[Tensor]:
    return tree_leaves(model(**copy.deepcopy(inputs)))


def forward_in_float64(model: nn.Module, inputs: Inputs) -> list[Tensor]:
    model = copy.deepcopy(model).double()
    inputs = {name: x.double() if x.is_floating_point() else x for name, x in inputs.items()}
    with WidenCasts():
        return forward(model, inputs)


def check(actual: list[Tensor], expected: list[Tensor], tolerance: float = 1e-5) -> None:
    """A case is only useful if PyTorch can reproduce its answers in the case's own dtype."""
    for index, (got, want) in enumerate(zip(actual, expected, strict=True)):
        error = (got.double() - want.double()).norm() / want.double().norm().clamp(min=1e-30)
        if not error < tolerance:
            raise ValueError(f"output {index} is {error:.3g} away from the expected result")


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    stored = {name: x.float() if x.is_floating_point() else x for name, x in tensors.items()}
    save_file({name: x.contiguous().clone() for name, x in stored.items()}, path)


def write_pt2(path: Path, program: ExportedProgram, keeps_origins: bool = False) -> dict[str, Any]:
    """torch.export.save, less file paths and source lines. Returns the operator counts.

    `keeps_origins` keeps each node's function, and its trace if that is of generated code.
    """
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            dropped = ["from_node", "source_fn_stack"] + ["torch_fn"] * (not keeps_origins)
            trace = node.meta.get("stack_trace") or ""
            if not (keeps_origins and trace.lstrip().startswith('File "<eval_with_key>')):
                dropped.append("stack_trace")
            for key in dropped:
                node.meta.pop(key, None)
    torch.export.save(program, path)
    with zipfile.ZipFile(path) as archive:
        graph = json.loads(archive.read(f"{path.stem}/models/model.json"))["graph_module"]["graph"]
    return {
        "ops": dict(
            sorted(
                Counter(
                    node["target"].removeprefix("torch.ops.") for node in graph["nodes"]
                ).items()
            )
        )
    }


def emit(case: Case, out: Path) -> None:
    torch.manual_seed(case.seed)
    model = case.build().eval()
    randomise(model)
    inputs = case.inputs()
    if case.dtype is not torch.float32:
        model.to(case.dtype)
        inputs = {k: x.to(case.dtype) if x.is_floating_point() else x for k, x in inputs.items()}
    expected = (forward_in_float64 if case.exact else forward)(model, inputs)
    example = case.example() if case.example else copy.deepcopy(inputs)
    if not case.weights:
        model.to("meta")
        example = {name: x.to("meta") for name, x in example.items()}
    program = torch.export.export(model, (), example, dynamic_shapes=case.dynamic_shapes)
    if case.weights:
        check(forward(program.module(), inputs), expected, TOLERANCE[case.dtype])

    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    write_tensors(out / "inputs.safetensors", inputs)
    write_tensors(
        out / "expected.safetensors", {f"output_{i}": value for i, value in enumerate(expected)}
    )
    files = {"model.pt2": write_pt2(out / "model.pt2", program)}
    if case.decomposed:
        files["model.core.pt2"] = write_pt2(out / "model.core.pt2", program.run_decompositions())
    if case.gradients:
        model.double()(**{name: x.double() for name, x in inputs.items()})[0].backward()
        write_tensors(out / "grads.safetensors", {n: p.grad for n, p in model.named_parameters()})
    packages = filter(find_spec, ("torch", "torchvision", "transformers"))
    versions = {package: version(package) for package in packages}
    info = {
        "name": case.name,
        "seed": case.seed,
        "versions": versions,
        "dtype": str(case.dtype).removeprefix("torch."),
        "files": files,
    }
    (out / "case.json").write_text(json.dumps(info, indent=2) + "\n")
