"""Layers whose gradients are checked too. Run as a module, this writes operators/spectral."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves

from .case import Case
from .objectives import sgd, write
from .operators import aten

ROWS = 4


class Scored(nn.Module):
    """Returns a loss that depends on each of `results`, and then those."""

    def results(self, x: Tensor) -> Iterator[Any]:
        raise NotImplementedError

    def forward(self, x: Tensor) -> list[Tensor]:
        results = tree_leaves(list(self.results(x)))
        return [sum(result.sin().sum() for result in results), *results]


class Recurrent(Scored):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(3, 4, 2, batch_first=True, dropout=0.5, bidirectional=True, proj_size=2)
        self.gru, self.tanh = nn.GRU(3, 4, 2), nn.RNN(3, 2, bias=False, bidirectional=True)
        self.relu = nn.RNN(3, 2, nonlinearity="relu", batch_first=True)
        self.cells = nn.ModuleList(
            [nn.GRUCell(3, 2), nn.RNNCell(3, 2), nn.RNNCell(3, 2, False, "relu")]
        )
        self.lstm_cell, self.bilinear = nn.LSTMCell(3, 2), nn.Bilinear(3, 4, 2)

    def results(self, x: Tensor) -> Iterator[Any]:
        sequence, last = self.lstm(x)
        steps, first, state = x.transpose(0, 1), x[:, 0], sequence[:, 1, :2]
        yield (
            sequence,
            last,
            self.gru(steps, last[1][:2].view(2, ROWS, 4)),
            self.tanh(steps),
            self.relu(x),
        )
        yield [cell(first, state) for cell in self.cells], self.lstm_cell(first, (state, -state))
        yield self.bilinear(x, sequence)


class Sampling(Scored):
    def __init__(self) -> None:
        super().__init__()
        self.image, self.plane, self.space = nn.Linear(15, 70), nn.Linear(15, 6), nn.Linear(15, 12)

    def results(self, x: Tensor) -> Iterator[Any]:
        x = x.flatten(1)
        image = self.image(x).view(ROWS, 2, 5, 7)
        volume = image.flatten(1)[:, :48].view(ROWS, 2, 2, 3, 4)
        plane = F.affine_grid(self.plane(x).view(ROWS, 2, 3), [ROWS, 2, 2, 3], False)
        space = F.affine_grid(self.space(x).view(ROWS, 3, 4) / 2, [ROWS, 2, 2, 2, 2], True)
        modes = product(("bilinear", "nearest", "bicubic"), ("zeros", "border", "reflection"))
        for index, (mode, padding) in enumerate(modes):
            yield F.grid_sample(image, plane, mode, padding, index % 2 == 0)
        yield aten.grid_sampler_2d(image, plane, 0, 2, False)
        yield aten.grid_sampler_3d(volume, space, 0, 0, False)
        yield F.grid_sample(volume, space, "nearest", "reflection", True)

        yield F.interpolate(image, (2, 3), mode="bilinear", antialias=True)
        yield F.interpolate(image, scale_factor=(1.3, 0.6), mode="bicubic", antialias=True)
        pixels = (image.sigmoid() * 255).byte()
        yield F.interpolate(pixels, (2, 3), mode="bicubic", antialias=True) / 255
        yield aten._upsample_bilinear2d_aa(image, [5, 2], True)
        yield aten._upsample_bicubic2d_aa(image, [2, 3], False, 0.5, 0.45)
        yield F.fold(volume.view(ROWS, 4, 12), (3, 5), 2, dilation=(1, 2), padding=1, stride=(1, 2))
        yield F.adaptive_max_pool2d(image, (3, 4), return_indices=True)
        yield F.max_unpool2d(*F.max_pool2d(image[..., :4, :4], 2, return_indices=True), 2)
        yield F.max_unpool3d(*F.max_pool3d(volume[..., :2, :], 2, return_indices=True), 2)


class Bags(Scored):
    """It also has probabilities of exactly 0 and 1, where the cross-entropy's slope is 1e12."""

    def __init__(self) -> None:
        super().__init__()
        self.table, self.shift = nn.Parameter(torch.zeros(6, 3)), nn.Parameter(torch.zeros(3))

    def results(self, x: Tensor) -> Iterator[Any]:
        ids, offsets = (x.flatten()[:9].abs() * 20).long() % 6, torch.tensor([0, 3, 3, 9])
        for mode in ("sum", "mean", "max"):
            yield F.embedding_bag(
                ids, self.table, offsets, mode=mode, include_last_offset=True, padding_idx=2
            )
        yield F.embedding_bag(ids.view(3, 3), self.table, mode="sum", per_sample_weights=x[0, :3])
        yield aten.embedding_bag(self.table, ids, offsets[:3])[0]
        yield aten._embedding_bag(self.table, ids, offsets[:2], False, 1)[0]
        certain = (x[:, 0] > 0) + (self.shift - self.shift.detach()) * 1e-12
        yield F.binary_cross_entropy(certain, x[:, 1].sigmoid()) / 10


class Spectral(nn.Module):
    """Each step refines the singular vectors, which are buffers."""

    def __init__(self) -> None:
        super().__init__()
        self.old = nn.utils.spectral_norm(nn.Linear(5, 4))
        self.new = nn.utils.parametrizations.spectral_norm(nn.Linear(4, 3))

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(self.new(self.old(x).tanh()), labels)


LAYERS = tuple(
    Case(
        f"operators/{model.__name__.lower()}",
        0,
        model,
        lambda: {"x": torch.randn(ROWS, 5, 3)},
        gradients=True,
    )
    for model in (Recurrent, Sampling, Bags)
)

if __name__ == "__main__":
    torch.manual_seed(0)
    batch = {"x": torch.randn(6, 5), "labels": torch.randint(3, (6,))}
    write(Path("operators/spectral"), Spectral(), batch, sgd, "--optimizer sgd --momentum 0.9")
