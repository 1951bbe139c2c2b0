"""`python -B -m generator.batches`: writes transformers' answers for padded and packed batches.

Each of `hf-batches/cases.json` names a directory of `hf`, an edit to its config, and a batch, whose
labels are as a collator writes them. It has the loss and the gradient's norm without dropout, and
`expected.safetensors` has the logits.
"""

import json
import shutil
import tempfile
from pathlib import Path

import torch
import transformers as tf
from safetensors.torch import save_file

from .checkpoints import POSITIONS, ROPES, VOCABULARY, Edit

MODELS = Path(__file__).resolve().parents[1]
BALANCED = {"output_router_logits": True, "router_aux_loss_coef": 2.0}
CASES: dict[str, tuple[str, str, Edit]] = {
    **{
        f"{folder}-{batch}": (folder, batch, {})
        for folder in ("gpt2", "opt", "llama", "mistral")
        for batch in ("padded", "packed")
    },
    "llama-plain": ("llama", "plain", {}),
    "llama-typed": ("llama", "typed", {}),
    "llama-one-row": ("llama", "one-row", {}),
    "llama-holes": ("llama", "holes", {}),
    "llama-both": ("llama", "both", {}),
    "llama-dynamic": ("llama", "one-row", ROPES["dynamic-long"]),
    "llama-longrope-long": ("llama", "one-row", ROPES["longrope-short"]),
    "llama-longrope-short": ("llama", "packed", ROPES["longrope-long"]),
    "gpt2-typed": ("gpt2", "typed", {}),
    "gpt2-holes": ("gpt2", "holes", {}),
    "mixtral-plain": ("mixtral", "plain", BALANCED),
    "mixtral-padded": ("mixtral", "padded", BALANCED),
    "mixtral-default": ("mixtral", "packed", {"output_router_logits": True}),
    "mixtral-off": ("mixtral", "plain", {"router_aux_loss_coef": 2.0}),
    "qwen3-packed": ("qwen3", "packed", {}),
    "qwen3-moe-padded": ("qwen3-moe", "padded", BALANCED),
    "gemma3-packed": ("gemma3", "packed", {"final_logit_softcapping": 1.5}),
    "deepseek-v3-padded": ("deepseek-v3", "padded", {}),
    "gpt-oss-padded": ("gpt-oss", "padded", BALANCED),
}


def batches() -> dict[str, dict[str, torch.Tensor]]:
    torch.manual_seed(0)
    ids, places = torch.randint(VOCABULARY, (2, POSITIONS)), torch.arange(POSITIONS)
    padded = torch.stack([places >= 4, places < 9]).long()
    holes = padded * (places != 6)
    lengths = ((5, 1, 6), (3, 9))
    packed = torch.stack([torch.cat([torch.arange(n) for n in row]) for row in lengths])
    extras = {
        "plain": {},
        "padded": {"attention_mask": padded},
        "packed": {"position_ids": packed},
        "typed": {"token_type_ids": torch.stack([places >= 5, places < 0]).long()},
        "one-row": {"position_ids": places[None] + 3},
        "holes": {
            "attention_mask": holes.bool(),
            "position_ids": (holes.cumsum(1) - 1).where(holes == 1, 1),
        },
        "both": {"attention_mask": (places < 10).long().repeat(2, 1), "position_ids": packed},
    }
    return {
        name: {
            "input_ids": ids,
            "labels": ids.where(extra.get("attention_mask", ids + 1) != 0, -100),
        }
        | extra
        for name, extra in extras.items()
    }


def with_own_mask(batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """transformers finds no documents in OPT, or beside a mask. This spells them out."""
    documents = (batch["position_ids"] == 0).cumsum(1)
    visible = (documents[:, :, None] == documents[:, None, :]).tril()
    if "attention_mask" in batch:
        visible &= batch["attention_mask"].bool()[:, None, :]
    return batch | {"attention_mask": visible[:, None]}


def load(folder: str, edit: Edit) -> tf.PreTrainedModel:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(MODELS / "hf" / folder, Path(scratch) / "model"))
        config = json.loads((copy / "config.json").read_text()) | edit
        (copy / "config.json").write_text(json.dumps(config))
        return tf.AutoModelForCausalLM.from_pretrained(copy, experts_implementation="eager")


def main() -> None:
    torch.set_num_threads(1)
    tf.logging.disable_progress_bar()
    into, given = MODELS / "hf-batches", batches()
    into.mkdir(exist_ok=True)
    for name, batch in given.items():
        save_file(batch, into / f"{name}.safetensors")
    logits, lines = {}, []
    for name, (folder, batch, edit) in CASES.items():
        model, inputs = load(folder, edit), given[batch]
        result = model(
            **(with_own_mask(inputs) if name in ("opt-packed", "llama-both") else inputs)
        )
        result.loss.backward()
        norm = torch.cat([weight.grad.flatten() for weight in model.parameters()]).norm()
        logits[name] = result.logits.detach()
        case = {"model": folder, "batch": batch, "edit": edit}
        case |= {"loss": result.loss.item(), "grad_norm": norm.item()}
        lines.append(f"  {json.dumps(name)}: {json.dumps(case)}")
    save_file(logits, into / "expected.safetensors")
    (into / "cases.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
