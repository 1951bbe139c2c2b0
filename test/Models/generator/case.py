"""What a case is, and its random weights and inputs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

Inputs = dict[str, Tensor]


@dataclass(frozen=True)
class Case:
    """`build` and `inputs` draw from torch's global generator, seeded with `seed`."""

    name: str
    seed: int
    build: Callable[[], nn.Module]
    inputs: Callable[[], Inputs]
    decomposed: bool = False  # Also writes model.core.pt2, after run_decompositions.
    dynamic_shapes: dict[str, Any] | None = None
    example: Callable[[], Inputs] | None = (
        None  # Traces with other inputs than those that are answered.
    )
    exact: bool = (
        True  # Answers in float64. A program that is about dtypes must run as it is written.
    )
    dtype: torch.dtype = torch.float32  # Of the weights and the real inputs.
    weights: bool = True  # Otherwise the export is from the meta device.
    gradients: bool = False  # Also writes grads.safetensors, the first output's gradients.


def hf(cls: type[PreTrainedModel], **config: Any) -> Callable[[], nn.Module]:
    """A builder for a transformers model without a key/value cache."""
    return lambda: cls(cls.config_class(use_cache=False, **config))


def _fan_in(owner: nn.Module, weight: Tensor) -> int:
    if isinstance(owner, Conv1D):
        return weight.shape[0]
    if isinstance(owner, nn.Conv1d | nn.Conv2d):
        return math.prod(weight.shape[1:])
    return weight.shape[-1]


@torch.no_grad()
def randomise(model: nn.Module) -> None:
    """Redraws every parameter and running statistic, so that none is neutral."""
    for fqn, parameter in model.named_parameters():
        path, _, name = fqn.rpartition(".")
        noise = torch.randn(parameter.shape)
        if parameter.ndim > 1:
            parameter.data = noise / math.sqrt(_fan_in(model.get_submodule(path), parameter))
        else:
            parameter.data = 0.2 * noise + (0.0 if name.endswith("bias") else 1.0)
    for name, buffer in model.named_buffers():
        if name.endswith("running_mean"):
            buffer.normal_(0, 0.2)
        elif name.endswith("running_var"):
            buffer.uniform_(0.5, 1.5)


def token_ids(vocab: int, batch: int = 8, seq: int = 16) -> Tensor:
    """Random ids that always hold the usual padding ids (0, 1) and the last id."""
    ids = torch.randint(vocab, (batch, seq))
    ids[0, 1:4] = torch.tensor([0, 1, vocab - 1])
    return ids


def tokens(vocab: int, batch: int = 8, seq: int = 16) -> Inputs:
    return {"input_ids": token_ids(vocab, batch, seq)}


def padded_tokens(vocab: int, batch: int = 8, seq: int = 16, pad: int = 0) -> Inputs:
    """Row r ends in r + 1 padding tokens."""
    keep = torch.arange(seq) < seq - 1 - torch.arange(batch)[:, None]
    return {
        "input_ids": token_ids(vocab, batch, seq).where(keep, pad),
        "attention_mask": keep.long(),
    }
