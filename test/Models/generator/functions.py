"""Writes functions/: models with custom autograd functions, and some that only look like them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint


class Round(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        return x.round()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return gradient


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return -gradient


class Doubled(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x) * 2


class Model(nn.Module):
    def __init__(self, middle: Callable[[Any, Tensor], Tensor]) -> None:
        super().__init__()
        self.first = nn.Linear(4, 4, bias=False)
        self.layers = nn.Sequential(Doubled(4, 4, bias=False), nn.Tanh())
        self.middle = middle

    def forward(self, x: Tensor) -> Tensor:
        y = self.first(x)
        return self.layers(self.middle(self, y))


def quantize(model: Model, x: Tensor) -> Tensor:
    scale = x.abs().max()
    return Round.apply(x / scale) * scale


def written(model: Model, x: Tensor) -> Tensor:
    y = x.clone()
    with torch.autocast("cpu", torch.bfloat16):
        rounded = Round.apply(x[:, 0])
    y[:, 0] = rounded
    return y


def harmless(model: Model, x: Tensor) -> Tensor:
    with torch.no_grad():
        unseen = Round.apply(x)
    x = x + (Round.apply(x) - x).detach() + unseen
    return checkpoint(model.layers[:1], nn.Softmax(-1)(x), use_reentrant=False)


def write(name: str, middle: Callable[[Any, Tensor], Tensor], strict: bool = False) -> None:
    program = torch.export.export(Model(middle), (torch.ones(2, 4),), strict=strict)
    program = program.run_decompositions() if name.endswith(".core") else program
    # The traces are the subject here, so they lose only the folders of this machine.
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            node.meta.pop("from_node", None)
            if trace := node.meta.get("stack_trace"):
                for folder in (Path(torch.__file__).parents[1], Path(__file__).parent):
                    trace = trace.replace(str(folder), "")
                node.meta["stack_trace"] = trace
    torch.export.save(program, f"functions/{name}.pt2")


if __name__ == "__main__":
    Path("functions").mkdir(exist_ok=True)
    torch.manual_seed(0)
    write("quantized", quantize)
    write("quantized.core", quantize)
    write("quantized.strict", quantize, strict=True)
    write("reversed", lambda model, x: Reverse.apply(x))
    write("written", written)
    write("harmless", harmless)
