"""Writes the folders beside this file: what torch-mlir prints, and PyTorch's own results."""

from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import nn
from torch_mlir import fx


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.qkv, self.out = (
            nn.LayerNorm(8),
            nn.Linear(8, 24),
            nn.Linear(8, 8, bias=False),
        )

    def forward(self, x, angles):
        q, k, v = (
            t.unflatten(-1, (2, 4)).transpose(1, 2) for t in self.qkv(self.norm(x)).chunk(3, -1)
        )
        mixed = F.scaled_dot_product_attention(
            q * angles.cos(), k * angles.sin(), v, is_causal=True
        )
        return x + self.out(mixed.transpose(1, 2).contiguous().flatten(2))


class Decoder(nn.Module):
    """The head is tied to the table, and the frequencies are a buffer."""

    def __init__(self):
        super().__init__()
        self.table, self.blocks = nn.Embedding(11, 8), nn.ModuleList([Block(), Block()])
        self.register_buffer("frequencies", torch.rand(4))

    def forward(self, ids):
        x, angles = self.table(ids), torch.arange(5)[:, None] * self.frequencies
        for block in self.blocks:
            x = block(x, angles)
        return F.linear(x, self.table.weight)


class Convnet(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.rand(2, 1, 1))
        self.layers = nn.Sequential(
            nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.MaxPool2d(3, 2, 1),
            nn.Conv2d(4, 4, 2, groups=2), nn.Conv2d(4, 4, 3, padding=2, dilation=2, groups=4),
            nn.AvgPool2d(2), nn.Flatten(), nn.Linear(4, 3),
        )  # fmt: skip
        self.layers[1].running_mean.normal_()
        self.layers[1].running_var.uniform_(0.5, 2)

    def forward(self, x):
        return self.layers(x - self.centre)


class Operators(nn.Module):
    def forward(self, x, index):
        rows = index[:2, 0]
        return (
            *x.sort(1), *x.topk(2, 0), x.cumsum(1), x.cumprod(0),
            x.scatter_add(1, index, x), x.index_put((rows,), x[:2], accumulate=True),
            x.atan(), x.tanh().asin(), x.asinh(), index >> 1,
        )  # fmt: skip


def write(name, model, *inputs):
    folder = Path(__file__).parent / name
    folder.mkdir(exist_ok=True)
    module = fx.export_and_import(model, *inputs, output_type="linalg-on-tensors")
    (folder / "model.mlir").write_text(str(module))
    outputs = model(*inputs)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    for file, prefix, values in (("inputs", "input", inputs), ("expected", "output", outputs)):
        tensors = {f"{prefix}_{i}": value.detach().contiguous() for i, value in enumerate(values)}
        save_file(tensors, folder / f"{file}.safetensors")


if __name__ == "__main__":
    torch.manual_seed(0)
    write("decoder", Decoder().eval(), torch.randint(11, (4, 5)))
    write("convnet", Convnet().eval(), torch.randn(4, 2, 6, 6))
    write("operators", Operators(), torch.randn(4, 5), torch.randint(4, (4, 3)))
