"""Writes precision/: a model that keeps things in f32 on purpose, and PyTorch's error in bf16."""

import copy
import json
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .emit import write_pt2, write_tensors

WIDTH, EXPERTS, TOKENS = 16, 16, 64


class Careful(nn.Module):
    """Each output loses far more in bf16 than the model's casts and buffers let it."""

    def __init__(self) -> None:
        super().__init__()
        self.before = nn.Linear(WIDTH, WIDTH)
        self.after = nn.Linear(WIDTH, WIDTH)
        self.gate = nn.Parameter(torch.randn(EXPERTS, WIDTH) * 0.2)
        self.rates = nn.Parameter(torch.randn(WIDTH).bfloat16().float())
        self.table = nn.Parameter(50 + torch.randn(TOKENS, WIDTH), requires_grad=False)
        self.register_buffer("balance", 7 + 0.05 * torch.randn(EXPERTS))
        self.register_buffer("shift", 100 + torch.randn(WIDTH))
        self.register_buffer("slopes", 40 + torch.arange(TOKENS) / 9)

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        h = self.before(x.to(self.gate.dtype))
        buffered = (h + self.shift).softmax(-1)
        looked_up = (h + self.table).softmax(-1)
        scores = (h @ h.T + self.slopes).softmax(-1)
        attended = scores.to(h.dtype) @ h
        # From here on, an f32 export shows `h` behind this cast.
        routes = F.linear(h.float(), self.gate.float()).sigmoid() + self.balance
        chosen = torch.zeros_like(routes).scatter(-1, routes.topk(4, -1).indices, 1.0)
        decay = (h.float() + 60 + self.rates.to(torch.float32)).softmax(-1)
        mixed = self.after(decay.to(h.dtype)) * self.after(h)
        return buffered, looked_up, attended, chosen, mixed


if __name__ == "__main__":
    out = Path("precision")
    out.mkdir(exist_ok=True)
    torch.manual_seed(0)
    model, x = Careful(), torch.randn(TOKENS, WIDTH)
    narrow = copy.deepcopy(model)
    for parameter in narrow.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.bfloat16()
    exported = torch.export.export(model, (x,))
    write_pt2(out / "model.pt2", exported)
    write_pt2(out / "model.core.pt2", exported.run_decompositions())
    write_pt2(out / "narrow.pt2", torch.export.export(narrow, (x,)))
    write_tensors(out / "inputs.safetensors", {"x": x})
    with torch.no_grad():
        exact = {f"output_{index}": value for index, value in enumerate(model(x))}
        errors = {
            name: ((rounded - value).norm() / value.norm()).item()
            for (name, value), rounded in zip(exact.items(), narrow(x), strict=True)
        }
    write_tensors(out / "expected.safetensors", exact)
    (out / "errors.json").write_text(json.dumps(errors, indent=2) + "\n")
