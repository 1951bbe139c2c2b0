"""Programs that between them call every operator of the importer. Each yields its results."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
import transformers.integrations.moe  # noqa: F401 (registers grouped_mm_fallback)
from torch import Tensor, nn
from torch.export import Dim
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves

from .case import Case, Inputs

aten = torch.ops.aten

Body = Callable[[Tensor, Tensor, Tensor], Iterator[Any]]


class Program(nn.Module):
    """`x` and `y` are 4x6 floats, and `n` is 4x6 integers from -4 to 3."""

    def __init__(self, body: Body) -> None:
        super().__init__()
        self.body = body

    def forward(self, x: Tensor, y: Tensor, n: Tensor) -> list[Tensor]:
        results = tree_leaves(list(self.body(x, y, n)))
        return [result if result.dtype is torch.float32 else result.float() for result in results]


def operands(rows: int = 4, columns: int = 6) -> Inputs:
    shape = (rows, columns)
    return {"x": torch.randn(shape), "y": torch.randn(shape), "n": torch.randint(-4, 4, shape)}


def arithmetic(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    for name in "neg abs exp expm1 exp2 tanh sigmoid erf sin cos tan sinh cosh".split():
        yield getattr(torch, name)(x * 2)
    for name in "floor ceil round trunc frac".split():
        yield getattr(torch, name)(x * 2)
    for name in "log log1p log2 log10 sqrt rsqrt reciprocal square".split():
        yield getattr(torch, name)(x.abs() + 0.5)
    for name in "add sub rsub mul div eq ne lt le gt ge fmod remainder".split():
        yield getattr(aten, name).Tensor(n, y[0]), getattr(aten, name).Scalar(n, -3)
    for name in "bitwise_and bitwise_or bitwise_xor __and__ __or__ __xor__".split():
        yield getattr(aten, name).Tensor(n, n[:1]), getattr(aten, name).Scalar(n, 5)
    yield torch.logical_and(n, x > 0), torch.logical_or(n, x > 0), torch.logical_xor(n, x > 0)
    yield n.logical_not(), ~n
    yield x.multiply(y), x.divide(y), x.subtract(y)
    yield x.sign(), n.sign(), (n / 2).round(), torch.add(x, y, alpha=2), torch.sub(n, 3, alpha=2)
    yield aten.true_divide(x, y)
    yield n // 3, n // -3, x // 0.3, n % 3, x % y, torch.div(n, 3, rounding_mode="trunc")
    yield n.clone().floor_divide_(n * 2 + 1)
    yield aten.div.Scalar_mode(x, 0.3, rounding_mode="trunc")
    yield torch.div(x, y, rounding_mode="floor")
    yield x**3, x**-2, x.abs() ** 0.5, x.abs() ** 1.7, x**0, n**2, 2**x, x.abs() ** y, n ** n.abs()
    yield x.abs().pow_(y)
    yield n ** n.flip(0), (3 ** (n + 40)) % 1000, (n > 0).square(), (n > 0).sinh(), (n > 0).cosh()
    yield torch.maximum(x, y), torch.minimum(x, n), torch.max(x, y), torch.min(x, y)
    yield x.clamp(-0.5, 0.5), x.clamp(min=y), x.clip(max=0.2), n.clamp_min(0.5), x.clamp_max(0)
    yield torch.where(n > 0, x, y), torch.where(n > 0, 1.5, y), torch.where(n > 0, x, 2)
    yield torch.where(n > 0, 1, 2.5)
    yield x.masked_fill(n[0] > 0, -2), n.masked_fill(x > 0, y[0, 0] * 5), x.lerp(y, 0.3)
    yield x.lerp(y, x)
    yield torch.addcmul(x, y, x, value=2), torch.addcdiv(x, y, x.abs() + 1, value=0.5)
    special = n / (n > 0) * (n != 1) / (n != 2)
    yield special.isnan(), (x / n).isinf(), (x / n).isfinite(), special.nan_to_num(1, 2, 3)
    yield (x / n).nan_to_num(0, 2, 3)


def dtypes(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    """Every value is exact in its type, so the results do not depend on where rounding happens."""
    half, brain, small, flag = n.half(), n.bfloat16(), n.to(torch.int8), n > 0
    yield half + brain, half * 0.5, brain + n, small + n[0, 0], small + n, small * 0.25
    yield half + n[0, 0].double()
    yield flag + flag[0], flag * flag[0], flag + 1, flag < flag[0], flag.sum(), n / 2, small * 50
    yield flag.cumsum(1)
    byte = (n + 4).to(torch.uint8)
    yield byte * 50, byte - 5, ~byte, n.to(torch.uint8), byte + small, byte.any(1)
    yield aten.to.other(x, half)
    yield x.bfloat16(), x.half(), (x * 3).long(), x.bool(), x.double(), x.to(n), x.type_as(half)
    yield n.to(torch.int16)
    yield x.to("cpu", torch.float16), x.to(device="cpu"), n.int().sum(0)
    yield n.sum(1, dtype=torch.float16)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = n.float() @ n.float().T
    with torch.no_grad():
        frozen = x * y
    yield mixed, frozen


def activations(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    x = x * 3
    for name in "relu relu6 silu gelu mish selu elu".split():
        yield getattr(F, name)(x)
    for name in "hardsigmoid hardswish hardtanh leaky_relu softplus glu".split():
        yield getattr(F, name)(x)
    yield aten.relu6(x), F.logsigmoid(x), F.gelu(x, approximate="tanh"), F.elu(x, 0.5)
    yield F.softplus(x, 2, 3)
    yield F.prelu(x, y[0]), F.threshold(x, 0.5, -1), F.leaky_relu(x, 0.2), F.hardtanh(x, -2, 1)
    yield x.softmax(0), x.log_softmax(-1), aten._softmax(x, 1, False)
    yield aten._log_softmax(x, 0, False)
    yield aten._safe_softmax(x.masked_fill(n[:, :1] >= n[0, 0], -torch.inf), -1)
    yield F.dropout(x, 0.5, False), F.dropout1d(x, 0.5, False), F.alpha_dropout(x)
    yield aten.native_dropout(x, 0.5, False)


def factories(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    yield torch.zeros(2, 3), torch.ones(3), torch.full((2,), 1.5), torch.scalar_tensor(2.5)
    yield torch.eye(3), torch.eye(2, 3)
    yield torch.zeros_like(x), torch.ones_like(n), torch.full_like(n, 2.7), x.new_zeros(2)
    yield x.new_ones(2), x.new_full((2,), 3)
    yield torch.empty(3).fill_(2), torch.empty_like(x).copy_(n[0]), x.new_empty(2).zero_()
    yield x.clone().fill_(y[0, 0])
    yield torch.empty_strided((2, 3), (1, 2)).fill_(1)
    yield torch.empty_permuted((2, 3), (1, 0)).fill_(1)
    yield torch.arange(5), torch.arange(2, 7), torch.arange(9, 0, -2), torch.arange(0, 1, 0.3)
    yield torch.linspace(-1, 2, 5)
    yield torch.linspace(4.3, 1, 50, dtype=torch.int64), torch.linspace(2, 5, 1)
    yield aten.fill.Scalar(x, 2), aten.fill.Tensor(n, y[0, 0] * 5), aten.zero(x)
    yield F.one_hot(n + 4, 8), x.triu(), x.tril(-1), x.view(2, 3, 4).triu(2)
    yield x * torch.tensor([1.0, 2, 3, 4, 5, 6])
    yield torch.cat([x[:0], y]), torch.cat([torch.zeros(0), x]), x[:, :0].sum(1)
    yield x[:, :0] @ y[:, :0].T
    aten._assert_async(torch.ones((), dtype=torch.bool))
    aten._assert_async.msg(torch.ones(1), "zero")


def views(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    cube = x.view(2, 3, 4)
    yield aten._unsafe_view(x, [8, 3]), x.view_as(cube), x.T.reshape(-1), x.reshape_as(cube)
    yield cube.flatten(1)
    yield x.unflatten(1, (2, -1)), x[None, :1].squeeze(), x[:1].squeeze(0)
    yield x[:1, None].squeeze((0, 1)), x.detach()
    yield x[:1].expand(3, -1), x[0].expand_as(y), x[:, :1].broadcast_to(2, 4, 3), aten.alias(x)
    yield x.t().contiguous()
    yield cube.permute(2, 0, 1), cube.transpose(0, -1), cube.swapdims(0, 1), cube.swapaxes(1, 2)
    yield cube.mT
    yield cube.movedim(0, 2), cube.movedim((0, 1), (2, 0)), x.diagonal(1), cube.diagonal(-1, 2, 1)
    yield x.unfold(1, 3, 2)
    yield x[1:, -5:9:2], x[-1], x.narrow(1, -4, 3), x.split(4, 1), x.split([1, 3]), x.chunk(4, 1)
    yield cube.unbind(1)
    yield cube.as_strided((4, 1, 2, 3), (1, 7, 12, 4))
    yield aten.split.sizes(x, [2, 2]), x.slice_scatter(y[:, :2], 1, 1, 6, 3)
    yield x.select_scatter(y[0], 0, -2)
    yield torch.cat([x, n], 1), torch.concat([x, y]), torch.concatenate([x, y])
    yield torch.stack([x, y], -1)
    yield x.repeat(2, 1, 2), x.tile(2), x.repeat_interleave(2, 0), x.repeat_interleave(2)
    yield x.flip(0, 1)
    yield x.roll(5), x.roll((1, -2), (0, 1)), x.diff(2), (n > 0).diff(dim=0)
    yield x.diff(prepend=y[:, :1], append=y)
    yield aten.meshgrid([x[0], y[:, 0]]), torch.meshgrid(x[0], y[:, 0], indexing="xy")
    yield F.pad(x, (1, 2, -1, 1), value=3), aten.constant_pad_nd(x, [0, 1])
    yield [F.pad(cube, (2, 1, 1, 0), mode) for mode in ("reflect", "replicate", "circular")]
    yield [F.pad(cube, (-1, 2, 1, -1), mode) for mode in ("reflect", "replicate", "circular")]
    for rank in (1, 2, 3):
        for mode in ("reflection", "replication"):
            yield getattr(aten, f"{mode}_pad{rank}d")(
                cube.view(1, 2, 3, 4) if rank == 3 else cube, [1, 1] * rank
            )
    yield F.pixel_shuffle(x.view(4, 2, 3), 2), F.pixel_unshuffle(x.view(1, 4, 6), 2)


def mutation(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    base = x.clone()
    row, columns, flat = base[1], base.t()[::2], base.view(-1)
    row.mul_(2)
    yield columns + 0
    columns.add_(1)
    flat[3:9] = y[0]
    base[:, -1].relu_()
    base.chunk(2)[1].unsqueeze(0).permute(2, 0, 1).sub_(y[0, 0])
    yield base, row, columns, flat

    # Whether these copy depends on the operand's strides.
    source = y.clone()
    source.reshape(3, 8).add_(1)
    source.t().reshape(-1).add_(10)
    source[:, :4].reshape(4, 2, 2).mul_(2)
    source.contiguous().add_(100)
    source.t().contiguous().add_(1000)
    source.to(source.dtype).neg_()
    source.to(source.dtype, copy=True).zero_()
    yield source

    masked, flags = x.clone(), n > 0
    masked[n > 1] = 5
    masked.masked_fill_(n < -2, 0).clamp_(max=4).unsqueeze_(0)
    flags &= x > 0
    x.mul_(3)
    yield masked, flags, x + y


def products(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    a, b = x.view(2, 3, 4), y.view(2, 4, 3)
    yield F.linear(a, y.T, x[0]), F.linear(x, y[0]), x.mm(y.T), a.bmm(b), x.mv(y[0]), x[0].dot(y[0])
    yield x[0].outer(y[1])
    yield a @ y, x.T @ b, a[:, None] @ b, x[:, 0] @ b, a @ y[:, 0], n @ n.T
    yield torch.addmm(x[0, :4], x, y.T, beta=0.5, alpha=2), torch.baddbmm(x[:3, :3], a, b, beta=0)
    yield torch.tensordot(a, b, ([2, 0], [1, 0])), torch.einsum("ii", x[:, :4])
    yield torch.einsum("bii->ib", a[..., :3])
    yield torch.einsum("...ij,...jk", a, b[:1]), torch.einsum("bij,bjk,kl->li", a, b, x[:3])
    yield torch.einsum("ij,kl->j", x, y)
    rows, experts, ends = (
        x.repeat(2, 2)[:, :8],
        y.repeat(6, 2)[:, :8].reshape(3, 8, 8),
        (n[0, :3] % 3).cumsum(0).int(),
    )
    ends = torch.cat([ends[:2], ends.new_full((1,), 8)])
    yield torch.ops.transformers.grouped_mm_fallback(rows, experts, ends)
    yield aten._grouped_mm(
        n.repeat(2, 2)[:, :8].bfloat16().contiguous(), experts.sign().bfloat16(), ends
    )
    query, key, value = x.view(1, 4, 3, 2), y.view(1, 2, 6, 2), x.view(1, 2, 6, 2)
    attend = F.scaled_dot_product_attention
    yield attend(query, key, value, enable_gqa=True)
    yield attend(query, key[:, :1], value[:, :1], is_causal=True, scale=0.3)
    yield attend(a, a, b.mT, y[:3, :3])
    yield attend(key, key, value, (n[:1] > 0) | (torch.arange(6) == 2))


def reductions(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    yield x.sum(), x.sum(1, keepdim=True), x.mean(), x.mean((0, 1)), x.amax(0), n.amin(1), x.max()
    yield x.min()
    yield x.logsumexp(1), x.prod(), n.prod(1), x.cumsum(0), x.cumprod(1), x.norm(dim=1)
    yield aten.norm(x, 3, [0])
    for test in (n > 2, n > -4):
        yield test.any(), test.any(0), test.any((0, 1)), test.all(), test.all(1)
        yield test.all((0,), keepdim=True)
    for spread in (aten.var, aten.std):
        yield spread.default(x), spread.dim(x, [1], False)
        yield spread.correction(x, [0], correction=2, keepdim=True)
    for both in (aten.var_mean, aten.std_mean):
        yield both.default(x), both.dim(x, [1]), both.correction(x, [0], correction=0)
    yield torch.linalg.norm(x)
    yield [torch.linalg.vector_norm(x, order, 1) for order in (0, 1, 2, torch.inf, -torch.inf)]
    yield n.max(1), n.min(0, keepdim=True), n.argmax(), n.argmin(1), x.topk(2)
    yield x.topk(3, 0, largest=False)
    yield x.sort(0), n.sort(stable=True, descending=True), x.argsort(), n.argsort(stable=True)
    yield x.histc(4, -1, 1), n.float().histc(6, -3, 2)
    holed = x.masked_fill(n == n[0, 0], torch.nan)
    yield holed.argmax(1), holed.argmin(1), holed.sort(stable=True).indices


def norms(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    image, gain, bias = x.view(2, 4, 3), y[:, 0].clone(), y[:, 1].clone()
    statistics = y[:, 2].clone(), y[:, 3].abs() + 0.5
    yield F.layer_norm(x, (6,), y[0], y[1]), aten.native_layer_norm(image, [4, 3], None, None, 1e-3)
    yield F.rms_norm(x, (6,), y[0], 1e-3), F.rms_norm(image, (4, 3))
    yield torch._weight_norm(x, y[:, :1])
    yield F.group_norm(image, 2, gain, bias)
    yield aten.native_group_norm(image, gain, bias, 2, 4, 3, 2, 1e-3)
    yield F.batch_norm(image, *statistics, gain, bias)
    yield F.batch_norm(image, None, None, training=True)
    yield F.instance_norm(image, weight=gain, bias=bias)
    yield aten.native_batch_norm(image, gain, bias, None, None, True, 0.1, 1e-3)


def indexing(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    cube, rows, index = x.view(2, 3, 4), n[0, :3], n % 4
    order = x.argsort(1)
    yield F.embedding(index, x), x[n], x[:, rows], cube[n[:, :1] % 2, :, n[0]], cube[:, n[0] % 3, n]
    yield aten._unsafe_index(x, [index[0]]), x.index_select(1, index[0]), x.gather(0, index[:2, :5])
    yield x.take_along_dim(index[:1], 1), x.take_along_dim(index[0])
    yield x.scatter(1, order[:3, :2], y), x.scatter(0, index[:1], 2.0), x.scatter_add(0, index, y)
    yield x.index_copy(1, order[0, :2], y[:, :2]), x.index_add(0, index[0, :4], y, alpha=2)
    yield x.index_put((n[0], n[1]), y[0], accumulate=True)
    yield aten.index_put(x, [None, order[0, :2]], y[:, :1])
    yield aten.index_put(cube, [n[0, :2] % 2, None, order[0, :2] % 4], y[:2, :3], True)


def ordering(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    index, order = n % 4, x.argsort(1)
    yield x.msort(), x.kthvalue(2, 1), x.kthvalue(3, 0, True), x.median(), x.median(1)
    yield x.index_fill(1, order[0, :2], 2.5), x.index_fill(0, index[0, :2], y[0, 0])
    yield x.masked_scatter(n > 0, y), x.put(order[0] * 3, y[0]), x.put(index, y, accumulate=True)
    for how in ("add", "multiply"):
        yield x.scatter(0, index, y, reduce=how), x.scatter(0, index, 1.5, reduce=how)
    for itself in (True, False):
        for how in ("sum", "prod", "mean", "amax", "amin"):
            yield x.scatter_reduce(0, index[:3], y, how, include_self=itself)
            yield n.scatter_reduce(1, index, n.flip(0), how, include_self=itself)
            if how != "sum":
                yield x.index_reduce(0, index[0, :4], y, how, include_self=itself)


def windows(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    data = (x.view(-1, 1) * y.view(-1) + x.view(-1).roll(1)).flatten()
    for rank, space in ((1, (9,)), (2, (5, 7)), (3, (3, 4, 5))):
        image = data[: 8 * torch.Size(space).numel()].view(2, 4, *space)
        kernel = data.flip(0)[: 8 * 2**rank].view(4, 2, *[2] * rank)

        def call(
            name: str, *args: Any, rank: int = rank, image: Tensor = image, **options: Any
        ) -> Any:
            return getattr(F, name.format(rank))(image, *args, **options)

        yield call("conv{}d", kernel, x[:, 0], 2, 1, groups=2)
        yield call("conv{}d", kernel, padding="same", groups=2)
        yield call("conv_transpose{}d", kernel, y[0, :4], 2, 1, 1, 2)
        yield call("max_pool{}d", 2)
        yield call("max_pool{}d", 3, 2, 1, ceil_mode=True, return_indices=True)
        yield call("avg_pool{}d", 3, 2, 1, True)
        yield call("avg_pool{}d", 2, 1, 1, count_include_pad=False)
        yield call("adaptive_avg_pool{}d", 2), call("adaptive_max_pool{}d", 1, return_indices=True)
        yield call("interpolate", scale_factor=1.5), call("interpolate", 4, mode="nearest-exact")
        yield call(
            "interpolate",
            6,
            mode=("linear", "bilinear", "trilinear")[rank - 1],
            align_corners=rank == 2,
        )
    image = data[:280].view(2, 4, 5, 7)
    yield F.conv2d(image[0], x.view(1, 4, 2, 3), dilation=2)
    yield F.conv2d(image, y.view(6, 4, 1, 1), stride=2)
    yield F.interpolate(image, scale_factor=1.7, mode="bicubic")
    yield F.unfold(image, (2, 3), padding=1, stride=2)
    yield F.avg_pool2d(n[None], 2), F.avg_pool2d(n[None], 2, divisor_override=3)
    yield F.avg_pool2d(image, 2, divisor_override=3), F.adaptive_avg_pool2d(image, (7, 3))


def losses(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    labels, signs, weight = n[:, 0] + 4 & 3, n.sign() | 1, y[0].abs()
    cube, classes = x.view(2, 3, 2, 2), n[:2, :4].abs().view(2, 2, 2) % 3
    for how in ("none", "mean", "sum"):
        yield F.cross_entropy(x, labels, weight, ignore_index=1, reduction=how, label_smoothing=0.2)
        yield F.cross_entropy(x, y.softmax(1), weight, reduction=how, label_smoothing=0.1)
        yield F.nll_loss(cube, classes, reduction=how), F.mse_loss(x, y, reduction=how)
    yield F.cross_entropy(x[0], labels[0]), F.cross_entropy(cube, classes)
    yield aten.nll_loss(x, labels), aten.nll_loss2d(cube, classes, weight[:3])
    yield F.l1_loss(x, y), F.huber_loss(x, y, delta=0.7), F.smooth_l1_loss(x, y, beta=0.6)
    yield F.binary_cross_entropy(x.clamp(0, 1), y.sigmoid(), weight, reduction="none")
    yield F.binary_cross_entropy_with_logits(30 * x, y.sigmoid(), weight, pos_weight=weight + 1)
    yield F.kl_div(x, y.relu(), reduction="batchmean")
    yield F.kl_div(x, y, reduction="sum", log_target=True)
    yield F.poisson_nll_loss(x, n.abs().float(), full=True), F.poisson_nll_loss(x.exp(), y, False)
    yield F.soft_margin_loss(x, signs.float()), F.hinge_embedding_loss(x, signs, 0.5)
    yield F.margin_ranking_loss(x, y, signs, 0.3), F.cosine_embedding_loss(x, y, signs[:, 0], -0.2)
    yield F.triplet_margin_loss(x, y, n.float(), swap=True), F.pairwise_distance(x, y, 1.5)
    yield F.cosine_similarity(x, y[:, :1]), x.clamp_min(y), x.clamp_max(y)
    counts = labels.bincount(minlength=5)
    torch._check(counts.shape[0] == 5)
    yield counts
    mean, variance = y[0, :3].clone(), weight[:3].clone()
    yield F.batch_norm(cube, mean, variance, training=True), mean.clone(), variance.clone()
    yield F.instance_norm(cube, mean, variance, momentum=0.3), mean, variance


def symbolic(x: Tensor, y: Tensor, n: Tensor) -> Iterator[Any]:
    rows, columns = x.shape
    aten._assert_scalar(columns > rows, "the matrix must be wide")
    yield x.reshape(rows * columns), torch.arange(columns + 1), x[:, : columns // 2], y / columns
    yield x * columns**-0.5
    yield x.new_ones(torch.sym_max(rows, 4), 2).sum(0), (x + n).mean(1)


def program(body: Body, **options: Any) -> Case:
    name = f"operators/{body.__name__}"
    return Case(
        name,
        sum(name.encode()),
        lambda: Program(body),
        **({"inputs": operands, "exact": False} | options),
    )


OPERATORS = (
    *map(program, (arithmetic, dtypes, activations, factories, views, products, reductions)),
    program(losses),
    *(program(body, decomposed=True) for body in (mutation, norms, indexing, ordering, windows)),
    program(
        symbolic,
        inputs=lambda: operands(5, 9),
        example=operands,
        dynamic_shapes=dict.fromkeys("xyn", {0: Dim("rows", max=64), 1: Dim.DYNAMIC}),
    ),
)
