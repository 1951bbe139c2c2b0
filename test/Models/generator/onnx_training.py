"""ONNX exports to train, with PyTorch's gradients, and exports that have lost their parameters."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from .onnx_export import drop_sources

PLAIN_SCRIPT = dict(dynamo=False, do_constant_folding=False, keep_initializers_as_inputs=True)
VOCABULARY, BATCH, LENGTH, WIDTH = 6, 2, 3, 4


class Tiny(nn.Module):
    """An embedding, `middle` and a tied head. The parts become attributes."""

    def __init__(self, middle: Callable[[Any, Tensor], Tensor], **parts: Any) -> None:
        super().__init__()
        self.embed, self.head = nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, VOCABULARY, False)
        self.head.weight = self.embed.weight
        self.middle = middle
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.middle(self, self.embed(ids)))


def parameter(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(shape))


def every_shape(**more: Any) -> Tiny:
    """Parameters of the root module, whose names say nothing, beside constants."""

    def middle(m: Any, x: Tensor) -> Tensor:
        x = (x + m.place + m.positions(torch.arange(LENGTH))) * m.gain * 0.5
        x = x + torch.arange(float(LENGTH * WIDTH)).sin().view(LENGTH, WIDTH)
        x = m.fc(x + m.shift if more else x)
        return x / m.temperature + m.offset

    shapes = dict(place=(1, LENGTH, WIDTH), gain=(WIDTH,), temperature=(), offset=(1,))
    parts = {name: parameter(*shape) for name, shape in shapes.items()}
    layers = dict(positions=nn.Embedding(LENGTH, WIDTH), fc=nn.Linear(WIDTH, WIDTH))
    return Tiny(middle, **parts, **layers, **more)


def with_buffer() -> Tiny:
    return every_shape(shift=nn.Buffer(torch.randn(WIDTH)))


def equal_norms() -> Tiny:
    return Tiny(lambda m, x: m.b(m.a(x).sin()), a=nn.LayerNorm(WIDTH), b=nn.LayerNorm(WIDTH))


def batch_norm() -> Tiny:
    layers = nn.Sequential(nn.Conv1d(LENGTH, LENGTH, 1), nn.BatchNorm1d(LENGTH))
    for tensor in (*layers[1].parameters(), layers[1].running_mean, layers[1].running_var):
        nn.init.uniform_(tensor, 1, 2)
    return Tiny(lambda m, x: m.layers(x), layers=layers)


def kinks() -> Tiny:
    """Activations at zero, and where the branch that they do not take overflows."""

    def middle(m: Any, x: Tensor) -> Tensor:
        return x * nn.functional.softplus(m.zero) + nn.functional.elu(m.large) * 0.01

    large = nn.Parameter(torch.tensor([100.0, 0, -1, 1]))
    return Tiny(middle, zero=nn.Parameter(torch.zeros(WIDTH)), large=large)


def attention() -> Tiny:
    def middle(m: Any, x: Tensor) -> Tensor:
        heads = m.norm(x).view(BATCH, LENGTH, 2, -1).transpose(1, 2)
        mixed = nn.functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True)
        return mixed.transpose(1, 2).flatten(2)

    return Tiny(middle, norm=nn.RMSNorm(WIDTH, eps=1e-5))


def scaled(middle: Callable[[Any, Tensor], Tensor], value: float) -> Callable[[], Tiny]:
    return lambda: Tiny(middle, scale=nn.Parameter(torch.tensor(value)))


Export = tuple[Callable[[], Tiny], dict[str, Any]]
TRAINED: dict[str, Export] = {
    "dynamo": (with_buffer, {}),
    "script": (every_shape, PLAIN_SCRIPT | dict(opset_version=13)),
    "norms-dynamo": (equal_norms, dict(optimize=False)),
    "norms-script": (equal_norms, PLAIN_SCRIPT),
    "batch-norm": (batch_norm, dict(optimize=False)),
    "kinks": (kinks, PLAIN_SCRIPT),
    "attention": (attention, dict(opset_version=23)),
}
REFUSED: dict[str, Export] = {
    "merged": (equal_norms, {}),
    "merged-script": (equal_norms, dict(dynamo=False)),
    "copied-script": (lambda: Tiny(lambda m, x: x), dict(dynamo=False)),
    "fused": (batch_norm, {}),
    "fused-script": (batch_norm, dict(dynamo=False)),
    "folded": (scaled(lambda m, x: x * m.scale.exp(), 0.5), {}),
    "dropped": (scaled(lambda m, x: x * m.scale, 1.0), {}),
    "shared": (scaled(lambda m, x: x**3.0 * m.scale, 3.0), {}),
}


def gradients(model: Tiny, path: Path) -> dict[str, Tensor]:
    """Under the file's names. A folded matrix is transposed, and a tied one's copy is left out."""
    graph = onnx.load(path).graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    notes = {value.name: value.metadata_props[0].value for value in graph.value_info}
    found = {}
    for name, weight in model.named_parameters(remove_duplicate=False):
        folded = [key for key in stored if f"'{name}'" in notes.get(key, "")]
        if name in stored:
            found[name] = weight.grad
        elif folded:
            found[folded[0]] = weight.grad.T if folded[0].startswith("val") else weight.grad
    return {name: gradient.contiguous() for name, gradient in found.items()}


def write_training(root: Path) -> None:
    torch.manual_seed(0)
    ids, labels = torch.randint(VOCABULARY, (2, BATCH, LENGTH))
    (root / "refused").mkdir(parents=True, exist_ok=True)
    (root / "trained").mkdir(exist_ok=True)
    save_file({"ids": ids.clone(), "labels": labels.clone()}, root / "batch.safetensors")
    for folder, exports in (("trained", TRAINED), ("refused", REFUSED)):
        for name, (build, options) in exports.items():
            model, path = build().eval(), root / folder / f"{name}.onnx"
            names = dict(input_names=["ids"], output_names=["logits"])
            with warnings.catch_warnings(action="ignore"):
                torch.onnx.export(
                    model, (ids,), path, external_data=False, verbose=False, **names, **options
                )
            drop_sources(path)
            if folder == "trained":
                nn.functional.cross_entropy(model(ids).flatten(0, 1), labels.flatten()).backward()
                save_file(gradients(model, path), path.with_suffix(".safetensors"))
