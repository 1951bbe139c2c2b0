"""Writes state/: models whose state_dict has more than their graph shows."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from .emit import write_pt2, write_tensors


class Buffered(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(4)
        self.head = nn.Linear(4, 3).bfloat16()
        self.register_buffer("codes", torch.tensor([3, 200], dtype=torch.uint8))
        self.register_buffer("scale", torch.rand(4) + 1, persistent=False)
        self.shift = torch.randn(4)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head((self.norm(x) * self.scale + self.shift).bfloat16()).float()


class Tied(nn.Module):
    """The graph shows the ties of the head and the blocks. Only the weights show that of `gain`."""

    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.rand(1, 4) + 1)
        self.table = nn.Embedding(7, 4)
        self.embed = nn.Embedding(7, 4)
        self.blocks = nn.ModuleList([nn.Linear(4, 4)] * 2)
        self.spare = nn.Linear(4, 4)
        self.head = nn.Linear(4, 7, bias=False)
        self.head.weight = self.embed.weight = self.table.weight
        self.same_gain = self.gain
        nn.init.zeros_(self.spare.bias)
        nn.init.zeros_(self.blocks[0].bias)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        x = self.embed(ids) * self.gain
        for block in self.blocks:
            x = block(x).tanh()
        return self.head(x)


def write_state(path: Path, tensors: dict[str, torch.Tensor]) -> None:
    save_file({name: x.detach().clone() for name, x in tensors.items()}, path, {"format": "pt"})


def write_buffered(out: Path) -> None:
    model, x = Buffered(), 3 * torch.randn(6, 4) + 1
    write_tensors(out / "buffered.batch.safetensors", {"x": x, "labels": torch.randint(3, (6,))})
    write_pt2(out / "buffered.pt2", torch.export.export(model.eval(), (x,)))
    write_state(out / "buffered.state.safetensors", model.state_dict())
    for _ in range(5):
        model.train()(x)
    write_state(out / "buffered.later.safetensors", model.state_dict())
    write_tensors(out / "buffered.later.expected.safetensors", {"output_0": model.eval()(x)})


def write_tied(out: Path) -> None:
    model, ids, labels = Tied(), torch.randint(7, (6,)), torch.randint(7, (6,))
    write_tensors(out / "tied.batch.safetensors", {"ids": ids, "labels": labels})
    write_state(out / "tied.state.safetensors", model.state_dict())
    write_state(out / "tied.once.safetensors", dict(model.named_parameters()))
    with torch.device("meta"):
        write_pt2(out / "tied.meta.pt2", torch.export.export(Tied(), (ids.to("meta"),)))
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.05)
    for _ in range(5):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(ids), labels).backward()
        optimizer.step()
    write_state(out / "tied.trained.safetensors", dict(model.named_parameters()))


if __name__ == "__main__":
    folder = Path("state")
    folder.mkdir(exist_ok=True)
    torch.manual_seed(0)
    write_buffered(folder)
    write_tied(folder)
