"""`python -B -m generator.mixtures`: writes layers that kerf must raise, and near misses.

Each folder of `mixtures` has an export with inputs and answers. The experts are transformers' own.
"""

from pathlib import Path

import torch
import transformers as tf
from torch import Tensor, nn
from transformers.models.gpt_oss.modeling_gpt_oss import GptOssMLP
from transformers.models.qwen3_moe.modeling_qwen3_moe import Qwen3MoeSparseMoeBlock

from .case import randomise
from .emit import check, forward, write_pt2, write_tensors

SIZES = dict(hidden_size=8, num_local_experts=4, num_experts_per_tok=2)


class Mixtures(nn.Module):
    """Qwen3's layer, gpt-oss's, and one whose activation `kerf.experts` lacks."""

    def __init__(self, form: str) -> None:
        super().__init__()
        shared = SIZES | {"experts_implementation": form}
        self.plain, self.mish = (
            Qwen3MoeSparseMoeBlock(
                tf.Qwen3MoeConfig(moe_intermediate_size=4, hidden_act=name, **shared)
            )
            for name in ("silu", "mish")
        )
        self.clamped = GptOssMLP(tf.GptOssConfig(intermediate_size=4, **shared))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.clamped(4 * (x + self.plain(x)))[0], self.mish(x)


class Attentions(nn.Module):
    """Sinks as gpt-oss writes them, a cap as Gemma 2 does, and a near miss of each."""

    def __init__(self) -> None:
        super().__init__()
        self.sinks = nn.Parameter(torch.empty(2))
        self.keys = nn.Parameter(torch.empty(4, 2, 4, 4))

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        x = x.unflatten(-1, (2, 4)).transpose(1, 2)
        mask = torch.full((3, 3), torch.finfo(x.dtype).min).triu(1)

        def scores(which: int) -> Tensor:
            return x @ (x @ self.keys[which]).transpose(2, 3) * 0.5

        def weights(which: int) -> Tensor:
            sinks = self.sinks.reshape(1, -1, 1, 1).expand(len(x), -1, 3, -1)
            both = torch.cat([scores(which) + mask, sinks], dim=-1)
            return (both - both.max(dim=-1, keepdim=True).values).softmax(-1)

        return (
            weights(0)[..., :-1] @ x,
            ((scores(1) / 1.5).tanh() * 1.5 + mask).softmax(-1) @ x,
            weights(2)[..., 1:] @ x,
            ((scores(3) + mask).tanh() * 1.5).softmax(-1) @ x,
        )


def write(model: nn.Module, folder: Path) -> None:
    torch.manual_seed(0)
    randomise(model.eval())
    inputs = {"x": torch.randn(4, 3, 8)}
    expected = forward(model, inputs)
    program = torch.export.export(model, (), inputs)
    check(forward(program.module(), inputs), expected)
    folder.mkdir(parents=True, exist_ok=True)
    write_pt2(folder / "model.pt2", program)
    write_tensors(folder / "inputs.safetensors", inputs)
    answers = {f"output_{index}": value for index, value in enumerate(expected)}
    write_tensors(folder / "expected.safetensors", answers)


def main() -> None:
    into = Path(__file__).resolve().parents[1] / "mixtures"
    for form in ("grouped", "batched"):
        write(Mixtures(f"{form}_mm"), into / form)
    write(Attentions(), into / "attention")


if __name__ == "__main__":
    main()
