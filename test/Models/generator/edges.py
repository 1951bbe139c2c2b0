"""Writes edges/: programs at the edges of operators' definitions, and of what an export records."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves

from .emit import forward, write_pt2, write_tensors


def halves(x: Tensor, n: Tensor) -> Iterator[Any]:
    """A step of each would overflow in f16, though the result does not."""
    half, large = (n / 64).half(), x.new_tensor(1e5)
    wide = (n * 2048).half()
    yield half * large, wide / large, wide // large, half * n.new_tensor(100_000), half // 0.01
    yield wide.std(), torch.std_mean(wide, 1), torch._weight_norm(wide, half[:, :1] * 0 + 1)
    rows = (n.repeat(1, 8) * 32).half()[None]
    yield torch.baddbmm(half[:, :1], rows, rows.mT, beta=0, alpha=1 / 64)
    yield torch.addmm(half[:, :1], rows[0], rows[0].T, beta=2, alpha=1 / 64)
    ones = torch.ones(2, 64).half() + half[0, 0] * 0
    yield F.linear(ones * 32, ones * 40, ones[0, :2] * -60_000) + 16
    factors = x.new_tensor([512, 1 / 512, 512, 1 / 512]).half()
    yield factors.prod(), factors.flip(0).roll(1).repeat(2).cumprod(0)
    yield F.avg_pool2d(wide.abs()[None] * 4, 4, divisor_override=64)
    query = n.view(1, 1, 4, 6).bfloat16() * 0
    values = torch.eye(4, 6).bfloat16()[None, None]
    yield (
        F.scaled_dot_product_attention(query, query, values, 1000 + torch.arange(4)[None] * 0.6)
        > 0.2
    )


def extremes(x: Tensor, n: Tensor) -> Iterator[Any]:
    edge = n.sign() * 89.0
    yield edge.cosh() * 1e-38, edge.sinh() * 1e-38, (x * 1e-6).sinh()
    yield (x // (n // 2).float()).nan_to_num(7, 8, 9), (x // 0.0).nan_to_num(7, 8, 9)
    yield torch.arange(-60.0, 60).exp2().log2().floor(), (10 ** torch.arange(11)).log10().floor()
    yield (x * 1e9).lerp(x, 1.0), F.avg_pool2d((n + 2**40)[None], 2) - 2**40


def unsigned(x: Tensor, n: Tensor) -> Iterator[Any]:
    byte, scalar = (n * 37 - 1).to(torch.uint8), n.new_tensor(300)
    yield byte == -1, byte > -100, byte < 300, byte != 511, byte < scalar, scalar <= byte
    yield byte // -100, byte // 300, byte % 300, byte.fmod(-100), byte / 300, byte / scalar
    yield byte.clamp(min=-100), byte.clamp(max=scalar), byte.maximum(scalar)
    yield F.threshold(byte, -100, 3), byte.div(-100, rounding_mode="trunc")
    yield torch.einsum("ij->i", byte)
    image = byte.view(1, 1, 4, 6)
    for mode in ("bilinear", "bicubic"):
        yield [F.interpolate(image, size, mode=mode) for size in ((9, 11), (3, 4), (4, 13))]
        yield F.interpolate(image, (7, 9), mode=mode, align_corners=True)
        yield F.interpolate(image.repeat(1, 5, 1, 1), scale_factor=(1.1, 1.7), mode=mode)


def resampling(x: Tensor, n: Tensor) -> Iterator[Any]:
    """Scale factors that leave a size as it is, or double it, though they are not 1 or 2."""
    line, image, cube = x.view(1, 4, 6), x.view(1, 1, 4, 6), x.view(1, 1, 2, 2, 6)
    for factor in (1.15, 2.15):
        for mode in ("nearest", "nearest-exact"):
            yield [F.interpolate(y, scale_factor=factor, mode=mode) for y in (line, image, cube)]
        for y, mode in (
            (line, "linear"),
            (image, "bilinear"),
            (image, "bicubic"),
            (cube, "trilinear"),
        ):
            yield F.interpolate(y, scale_factor=factor, mode=mode)
    for size in (6, 82):  # Output 20 of 82 lies exactly between two of 4 inputs.
        yield F.interpolate(image, (82, size), mode="nearest-exact")[..., 0]
    long = image[..., :1].repeat(1, 4, 1, 1)
    for y in (long, long.repeat(1, 1, 1, 2).contiguous(memory_format=torch.channels_last)):
        yield F.interpolate(y, scale_factor=(1.2, 130))[..., 0]


def aliases(x: Tensor, n: Tensor) -> Iterator[Any]:
    square, cube, row = x[:, :4].clone(), x.view(2, 3, 4).clone(), x[0].clone()
    torch.einsum("ii->i", square).fill_(7)
    torch.einsum("ji", square)[0].mul_(2)
    torch.einsum("...ii->i...", cube[..., :3])[1].add_(x[0, :2])
    torch.einsum("i...", cube)[0].neg_()
    torch.einsum("ij->i", square).zero_()
    cube.diagonal(1, 2, 0).add_(100)
    cube.diagonal(-1, 0, -1).copy_(x[:3, :1])
    grid, _ = torch.meshgrid(row, x[1], indexing="xy")
    row.add_(1)
    yield square, cube, grid + 0


def autocast(x: Tensor, n: Tensor) -> Iterator[Any]:
    with torch.autocast("cpu", torch.bfloat16):
        product = F.linear(n.float(), n.float())
        wide, kept = product.float(), product.clone()
        wide.add_(x[:, :4])
        kept.sub_(wide)
        results = [product, wide, kept, product.type_as(x) + 0.001, product.prod(1)]
        results.append(F.batch_norm(product, x[:, 0] + product[0].float(), x[:, 1] ** 2 + 1)[0])
    yield results


class Operators(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("unused", torch.ones(2, dtype=torch.complex64))

    def forward(self, x: Tensor, n: Tensor) -> list[Tensor]:
        bodies = halves, extremes, unsigned, resampling, aliases, autocast
        return [result.float() for result in tree_leaves([list(body(x, n)) for body in bodies])]


class Stops(nn.Module):
    """With `in_place`, it also does what run_decompositions() leaves no trace of."""

    def __init__(self, in_place: bool) -> None:
        super().__init__()
        self.weights = nn.ParameterList(torch.randn(6) for _ in range(5))
        self.in_place = in_place

    def forward(self, x: Tensor) -> Tensor:
        a, b, c, d, e = (x * weight for weight in self.weights)
        with torch.no_grad():
            unseen = b.sin()
        with torch.autocast("cpu", torch.bfloat16):
            c = c * c.detach()
        if self.in_place:
            d.detach().mul_(3)
            with torch.no_grad():
                e.clamp_(-0.5, 0.5)
        return a + (a.round() - a).detach() + b * unseen + c + d + e


class Counts(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(6))
        self.register_buffer("average", torch.zeros(6))

    def forward(self, x: Tensor) -> Tensor:
        with torch.no_grad():
            self.average[:3].lerp_(x[0, :3], 0.1)
        return (x - self.average) * self.weight


class Assumes(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        torch._assert_async((x > 0).all(), "x must be positive")
        return x


class OneHot(nn.Module):
    def forward(self, n: Tensor) -> Tensor:
        return F.one_hot(n, 3).float()


class Attends(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(6))

    def forward(self, x: Tensor) -> Tensor:
        x = F.dropout(x * self.weight, 0.5, self.training)[None, None]
        return F.scaled_dot_product_attention(x, x, x, dropout_p=0.5 * self.training)[0, 0]


class Branches(nn.Module):
    def forward(self, input: Tensor, rest: dict[str, list[Tensor]], *, last: Tensor) -> Tensor:
        other = rest["A b"][0]
        if input.shape[0] % 2 == 0 and other.shape[1] > 3 and last.shape[0] ** 0.5 < 3.5:
            return input + other.sum() + last.sum()
        return input


if __name__ == "__main__":
    out = Path("edges")
    out.mkdir(exist_ok=True)
    torch.manual_seed(0)
    inputs = {"x": torch.randn(4, 6), "n": torch.randint(-4, 4, (4, 6))}
    write_pt2(out / "model.pt2", torch.export.export(Operators(), (), inputs))
    write_tensors(out / "inputs.safetensors", inputs)
    expected = forward(Operators(), inputs)
    write_tensors(out / "expected.safetensors", {f"output_{i}": y for i, y in enumerate(expected)})

    x, labels = inputs["x"], torch.tensor([0, 5, 2, 2])
    write_tensors(out / "batch.safetensors", {"x": x, "labels": labels})
    for name, model in ("stops", Stops(False)), ("in-place", Stops(True)):
        program = torch.export.export(model, (x,))
        if model.in_place:
            write_pt2(out / f"{name}.pt2", program)
        else:
            write_pt2(out / f"{name}.core.pt2", program.run_decompositions(), keeps_origins=True)
        F.cross_entropy(model(x), labels).backward()
        grads = {key: weight.grad for key, weight in model.named_parameters()}
        write_tensors(out / f"{name}.safetensors", grads)
    program = torch.export.export(Counts(), (x,))
    write_pt2(out / "counts.pt2", program)
    write_pt2(out / "counts.core.pt2", program.run_decompositions())
    write_pt2(out / "assumes.pt2", torch.export.export(Assumes(), (x,)))
    program = torch.export.export(OneHot(), (torch.tensor([0, 2]),))
    write_pt2(out / "one-hot.core.pt2", program.run_decompositions())
    write_pt2(out / "attends.pt2", torch.export.export(Attends(), (x,)))
    write_pt2(out / "attends.eval.pt2", torch.export.export(Attends().eval(), (x,)))

    example = torch.ones(8), {"A b": [torch.ones(1, 5)]}
    sizes = {
        "input": {0: Dim.AUTO},
        "rest": {"A b": [{1: Dim.AUTO}]},
        "last": {0: Dim.AUTO},
    }
    more = {"last": torch.ones(4)}
    write_pt2(
        out / "branches.pt2", torch.export.export(Branches(), example, more, dynamic_shapes=sizes)
    )
