"""Programs for the operators that the importer builds of others, or knows by another name."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .operators import aten, program


def aliases(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    row, other, unit = x[0], y[0], x[0].sigmoid()
    for name in (
        "absolute arccos arcsin arcsinh arctan arctanh fix negative sgn conj_physical positive real"
        " resolve_conj resolve_neg special_erf special_erfc special_exp2 special_expit"
        " special_expm1 special_log1p special_logit special_sinc"
    ).split():
        yield getattr(aten, name)(unit)
    for name in "greater greater_equal less less_equal not_equal".split():
        yield getattr(aten, name)(row, other), getattr(aten, name)(n, 1)
    yield aten.arccosh(unit + 1), aten.arctan2(row, other), aten.special_xlogy(row, unit)
    yield aten.clip(row, other), aten.divide(row, other, rounding_mode="floor")
    yield aten.ger(row, other), aten.vdot(row, other), aten.linalg_matmul(x, other)
    yield aten.adjoint(x), x.mH, x.H, aten.moveaxis(x, 0, 1), aten.moveaxis(x, [0], [1])
    yield aten.matrix_power(x[:, :4], 2), aten.row_stack([row, other])
    yield aten.special_softmax(x, 0), aten.special_log_softmax(x, 1), aten.special_logsumexp(x, [1])
    yield aten.trapz(row, other), aten.trapz(row, dx=2), F.feature_alpha_dropout(x)
    yield aten.unsafe_chunk(x, 2), aten.unsafe_split(x, 3)

    base = x[:1].clone()
    copies = [aten.alias_copy(base), aten.diagonal_copy(base), aten.expand_copy(base, [2, 6])]
    copies += [aten.narrow_copy(base, 1, 1, 2), aten.permute_copy(base, [1, 0]), aten.t_copy(base)]
    copies += [aten.select_copy(base, 1, 2), aten.slice_copy(base, 1, 1, 4)]
    copies += [aten.split_copy(base, 4, 1), aten.split_with_sizes_copy(base, [1, 5], 1)]
    copies += [aten.squeeze_copy(base), aten.squeeze_copy(base, 0), aten.squeeze_copy(base, [0])]
    copies += [aten.transpose_copy(base, 0, 1), aten.unbind_copy(base), aten.view_copy(base, [6])]
    copies += [aten.unfold_copy(base, 1, 2, 2), aten.unsqueeze_copy(base, 0)]
    torch.div(row, other, out=base[0])
    base.ravel().add_(1)
    base[:, ::2].ravel().add_(10)
    yield copies, base


def special(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    unit, holed = x.tanh(), x.masked_fill(n > 1, torch.nan)
    for name in "asin acos atanh".split():
        yield getattr(torch, name)(unit)
    for name in "atan asinh angle deg2rad rad2deg erfc signbit".split():
        yield getattr(torch, name)(x * 3)
    yield (x.abs() + 1).acosh(), (n / 3).sinc(), unit.abs().logit(), x.logit(0.1)
    yield torch.special.erfcx(x.abs() * 20), torch.special.erfcx(x), torch.special.ndtr(x)
    yield torch.special.log_ndtr(x * 20), torch.special.log_ndtr(x), torch.special.entr(x.relu())
    yield x.round(decimals=1), (x * 100).round(decimals=-1)
    for name in "atan2 hypot ldexp logaddexp logaddexp2 copysign".split():
        yield getattr(torch, name)(x * 50, y)
    yield (x * 1e30).hypot(y * 1e30) / 1e30, aten.copysign.Scalar(n, -0.0)
    yield x.relu().xlogy(x.relu()), aten.xlogy(2, x.abs()), aten.xlogy(n, 3)
    yield torch.special.xlog1py(n, y.abs())
    yield x.abs().float_power(y), n.float_power(2), torch.float_power(2, x)
    yield holed.fmax(y), y.fmin(holed), x.round().heaviside(y), x.isclose(y, 0.5, 0.5)
    yield holed.isclose(holed, equal_nan=True), (x / n).isposinf(), (x / n).isneginf(), x.isreal()
    yield F.celu(x, 0.7), F.hardshrink(x), F.softshrink(x, 0.3), torch.logspace(-1, 2, 5, 3)


def matrices(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    a, b, row, square = x.view(2, 3, 4), y.view(2, 4, 3), x[0], y[:, :4]
    yield row.diag(-1), x.diag(2), x[:2, :2].diagflat(1), a.diag_embed(-1, 3, 0), x.trace()
    yield torch.linalg.diagonal(a, offset=1), x.diagonal_scatter(y[0, :3], -1)
    yield torch.addr(x, y[:, 0], row, beta=2), torch.addmv(x[:, 0], y, row, alpha=2)
    yield torch.addbmm(x[0, :3], a, b, beta=0.5), a.inner(square), row.kron(y[:2, :2])
    yield a.cross(b.mT), torch.linalg.cross(b, b[:1, :1]), torch.linalg.vecdot(x, row)
    yield [torch.linalg.matrix_power(square, exponent) for exponent in (0, 5)]
    yield torch.linalg.multi_dot([row, y.T, square, x])
    yield aten._trilinear(x, y.view(2, 6, 2), y[:, :2], [1, 3], [0], [1, 2], [2, 3])
    yield torch.cdist(x, y), torch.cdist(a, square, 1), aten._cdist_forward(x, y, 2, 1)
    yield F.pdist(x.T), aten._pdist_forward(x, 3), x.dist(y, 3), x.renorm(2, 0, 2.2)
    yield [torch.linalg.matrix_norm(a, order) for order in ("fro", 1, -torch.inf)]
    yield (
        torch.linalg.norm(x, "fro"),
        torch.linalg.norm(a, -1, (2, 0), True),
        aten.norm.Scalar(x, 3),
    )

    yield torch.hstack([row, row]), torch.hstack([x, n]), torch.vstack([row, y])
    yield torch.dstack([x, y]), torch.column_stack([x[:, 0], y]), torch.block_diag(row, square)
    yield torch.cartesian_prod(row[:2], y[0, :3], y[1, :2])
    for at_least in (aten.atleast_1d, aten.atleast_2d, aten.atleast_3d):
        yield at_least(row), at_least([x[0, 0], y])
    yield x.tensor_split(4, 1), x.tensor_split([1, -1]), x.hsplit(2), row.hsplit([2])
    yield x.vsplit(2), x.vsplit([3]), a.dsplit(2), a.dsplit([1])
    yield x.flipud(), x.fliplr(), a.rot90(-1, (2, 0)), torch.fft.fftshift(a)
    yield torch.fft.ifftshift(a, 1), F.channel_shuffle(b, 2), x.take(n)


def scans(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    holed, ordered = x.masked_fill(n > 1, torch.nan), y.sort()
    yield n.cummax(1), x.cummin(0), holed.cummax(1).indices, (x * 60).logcumsumexp(1)
    yield torch.trapezoid(x, y), torch.trapezoid(x, dx=2, dim=0)
    yield torch.cumulative_trapezoid(x, y[:, 0], dim=0), torch.cumulative_trapezoid(x)
    yield torch.searchsorted(ordered.values, x)
    yield torch.searchsorted(y, y, side="right", sorter=ordered.indices)
    yield torch.bucketize(n, torch.arange(-3, 3, 2), out_int32=True)
    yield torch.isin(n, n[0, :2]), torch.isin(n, 1, invert=True)
    yield x.aminmax(dim=1), holed.nansum(0), holed.nanmean(), holed.nanmedian(), holed.nanmedian(1)
    yield n.count_nonzero(), n.count_nonzero((1,)), x.view(2, 3, 4).sum_to_size(3, 1)
    counts = torch.tensor([2, 0, 3, 1])
    yield x.repeat_interleave(counts, 0, output_size=6)
    yield aten.repeat_interleave(counts, output_size=6)
    yield aten._native_batch_norm_legit(x, None, None, y[0].clone(), y[1].abs(), True, 0.1, 1e-3)

    labels, cube, classes = n[:, 0] % 6, x.view(2, 3, 2, 2), n[:2, :4].reshape(2, 2, 2) % 3
    yield F.multi_margin_loss(x, labels, 2, 0.5, y[0].abs(), reduction="none")
    for reduction in range(2):
        yield aten.nll_loss_forward(x, labels, y[0].abs(), reduction, 1)
        yield aten.nll_loss2d_forward(cube, classes, None, reduction, -100)


COMPOSITIONS = tuple(map(program, (aliases, special, matrices, scans)))
