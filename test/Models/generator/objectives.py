"""Writes objectives/: models with losses of their own, and five steps on each in float64."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .case import Inputs, randomise
from .emit import write_pt2, write_tensors

RATES = {"lr": 0.01, "weight_decay": 0.1}
ADAMW = {"betas": (0.9, 0.95), "eps": 1e-6}


class Gated(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.both, self.down = nn.Linear(8, 28), nn.Linear(14, 8)

    def forward(self, x: Tensor) -> Tensor:
        gate, up = self.both(x).chunk(2, -1)
        return x + self.down(F.silu(gate) * up)


class Labelled(nn.Module):
    """It shifts its labels, weighs their classes, and also reports its logits' mean square."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.head = nn.Embedding(11, 8), nn.Linear(8, 11)
        self.layers = nn.Sequential(Gated(), Gated(), Gated())
        self.register_buffer("weights", torch.rand(11) + 0.5, persistent=False)

    def forward(self, ids: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
        logits = self.head(self.layers(self.embed(ids)))
        shifted = F.pad(labels, (0, 1), value=-100)[:, 1:].flatten()
        loss = F.cross_entropy(logits.flatten(0, 1), shifted, self.weights, label_smoothing=0.1)
        return loss, logits, logits.square().mean()


class Normed(nn.Module):
    """Batch norm's statistics and a moving average change in every step."""

    def __init__(self) -> None:
        super().__init__()
        self.conv, self.norm = nn.Conv1d(3, 6, 3, bias=False), nn.BatchNorm1d(6)
        self.head = nn.Linear(6, 2)
        self.register_buffer("centre", torch.randn(6))

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        features = F.silu(self.norm(self.conv(x))).mean(2)
        logits = self.head(features - self.centre)
        with torch.no_grad():
            self.centre.lerp_(features.mean(0), 0.25)
        return F.binary_cross_entropy_with_logits(logits, y)


class Remembering(nn.Module):
    """Its buffers are read before and after they change, overwritten, and copied."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(Gated(), Gated())
        self.head = nn.Linear(8, 4)
        self.register_buffer("steps", torch.tensor(1))
        self.register_buffer("teacher", torch.randn(4, 8))
        for name in ("last", "before"):
            self.register_buffer(name, torch.randn(8))

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        self.steps += 1
        hidden = self.layers(x)
        taught = F.linear(hidden, self.teacher.clone())
        loss = F.mse_loss(self.head(hidden * self.before.clone()), taught) / self.steps
        with torch.no_grad():
            self.teacher.lerp_(self.head.weight, 0.25)
            self.before.copy_(self.last)
            self.last.copy_(hidden.mean(0))
        return loss, x.max()


def muon(model: nn.Module) -> Callable[[], None]:
    """torch.optim.Muon iterates in bfloat16, so this is its definition again in float64."""
    named = dict(model.named_parameters())
    matrices = [named.pop(n) for n in list(named) if "layers" in n and named[n].ndim == 2]
    averages = [torch.zeros_like(matrix) for matrix in matrices]
    others = torch.optim.AdamW(named.values(), **RATES, **ADAMW)

    @torch.no_grad()
    def step() -> None:
        others.step()
        for matrix, average in zip(matrices, averages, strict=True):
            x = matrix.grad.lerp(average.lerp_(matrix.grad, 0.05), 0.95)
            u, values, v = torch.linalg.svd(x / x.norm(), full_matrices=False)
            for _ in range(5):
                values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
            gain = max(1, x.shape[0] / x.shape[1]) ** 0.5
            matrix -= RATES["lr"] * (RATES["weight_decay"] * matrix + gain * (u * values) @ v)

    return step


def sgd(model: nn.Module) -> Callable[[], None]:
    return torch.optim.SGD(model.parameters(), **RATES, momentum=0.9).step


def write(out: Path, model: nn.Module, batch: Inputs, optimizer: Callable, options: str) -> None:
    out.mkdir(parents=True, exist_ok=True)
    randomise(model)
    write_tensors(out / "batch.safetensors", batch)
    program = torch.export.export(model, (), batch)
    # Writing a program drops the metadata in which its decomposed form would show no_grad.
    write_pt2(out / "model.core.pt2", program.run_decompositions(), keeps_origins=True)
    write_pt2(out / "model.pt2", program)

    batch = {name: x.double() if x.is_floating_point() else x for name, x in batch.items()}
    step, losses, norms, scalars = optimizer(model.double()), [], [], []
    for _ in range(5):
        model.zero_grad()
        result = model(**batch)
        loss, *rest = result if isinstance(result, tuple) else [result]
        loss.backward()
        if not losses:
            gradients = {name: x.grad.float() for name, x in model.named_parameters()}
            write_tensors(out / "grads.safetensors", gradients)
        losses.append(loss.item())
        scalars.append([x.item() for x in rest if x.ndim == 0])
        norms.append(nn.utils.clip_grad_norm_(model.parameters(), 1).item())
        step()
    write_tensors(out / "trained.safetensors", model.float().state_dict())
    facts = {"options": options, "losses": losses, "grad_norms": norms, "scalars": scalars}
    (out / "training.json").write_text(json.dumps(facts | {"zero_grads": []}) + "\n")


if __name__ == "__main__":
    torch.manual_seed(0)
    ids = torch.randint(11, (6, 7))
    tokens = {"ids": ids, "labels": ids.where(torch.arange(7) > torch.arange(6)[:, None], -100)}
    options = "--optimizer muon --betas 0.9,0.95 --eps 1e-6"
    write(Path("objectives/labelled"), Labelled(), tokens, muon, options)
    signals = {"x": torch.randn(6, 3, 9), "y": torch.rand(6, 2)}
    write(Path("objectives/normed"), Normed(), signals, sgd, "--optimizer sgd --momentum 0.9")
    rows = {"x": torch.randn(6, 8)}
    write(
        Path("objectives/remembering"), Remembering(), rows, sgd, "--optimizer sgd --momentum 0.9"
    )
