"""Writes a case as torch.onnx.export does, with PyTorch's answers."""

import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from .case import Case, randomise

EXPORTERS = ("dynamo", "script")


class Positional(nn.Module):
    """The TorchScript exporter traces only a call with positional tensors."""

    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        result = self.model(**dict(zip(self.names, inputs, strict=True)))
        return tuple(leaf for leaf in tree_leaves(result) if isinstance(leaf, Tensor))


def drop_sources(path: Path) -> None:
    """Removes file paths and source lines, which are most of a small export."""
    model = onnx.load(path, load_external_data=False)
    for noted in (*model.graph.node, *model.graph.value_info):
        wanted = ("name_scopes", "fx_node", "folded_from")
        kept = [entry for entry in noted.metadata_props if entry.key.endswith(wanted)]
        del noted.metadata_props[:]
        noted.metadata_props.extend(kept)
    folded = [value for value in model.graph.value_info if value.metadata_props]
    del model.graph.value_info[:]
    model.graph.value_info.extend(folded)
    onnx.save(model, path)


def export(case: Case, out: Path, exporter: str, **options: Any) -> None:
    """Writes `EXPORTER.onnx`. `options` are those of torch.onnx.export."""
    torch.manual_seed(case.seed)
    model = case.build().eval()
    randomise(model)
    inputs = case.inputs()
    example = case.example() if case.example else inputs
    positional = Positional(model, list(inputs)).eval()
    with torch.no_grad():
        answers = positional(*inputs.values())
    expected = {f"output_{i}": x.contiguous().clone() for i, x in enumerate(answers)}
    out.mkdir(parents=True, exist_ok=True)
    save_file(inputs, out / "inputs.safetensors")
    save_file(expected, out / "expected.safetensors")

    path = out / f"{exporter}.onnx"
    options |= dict(input_names=list(inputs), output_names=list(expected), verbose=False)
    with warnings.catch_warnings(action="ignore"):
        if exporter == "dynamo":
            options["dynamic_shapes"] = case.dynamic_shapes
            torch.onnx.export(model, (), path, kwargs=example, **options)
        else:
            axes = {name: {0: "batch", 1: f"{name}_length"} for name in case.dynamic_shapes or ()}
            arguments = tuple(example.values())
            torch.onnx.export(
                positional, arguments, path, dynamo=False, dynamic_axes=axes, **options
            )
