"""Draws a config's weights, and writes transformers' loss and gradients for them, in f32."""

# mypy: disable-error-code="import-not-found"

import argparse
import array
import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn import functional
from transformers import AutoConfig, AutoModelForCausalLM


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder with config.json and tokens.bin")
    parser.add_argument("answers", type=Path, help="the folder to write")
    parser.add_argument("--seq-len", type=int, required=True)
    options = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    config = AutoConfig.for_model(**json.loads((options.model / "config.json").read_text()))
    with torch.device(device):
        # The plain formula shares no kernel with the attention that is being checked.
        model = AutoModelForCausalLM.from_config(config, attn_implementation="eager")
        stream = torch.tensor(
            array.array("I", (options.model / "tokens.bin").read_bytes()).tolist()
        )
    weights = dict(model.named_parameters())
    with torch.no_grad():
        # Gains of one and biases of zero would hide a kernel that leaves them out.
        for weight in weights.values():
            if weight.dim() == 1:
                weight += 0.1 * torch.randn_like(weight)

    logits = model(stream[:-1].reshape(-1, options.seq_len), use_cache=False).logits
    loss = functional.cross_entropy(logits.flatten(end_dim=1), stream[1:])
    loss.backward()

    options.answers.mkdir(parents=True, exist_ok=True)
    gradients = {name: weight.grad for name, weight in weights.items()}
    for stem, tensors in (("weights", weights), ("grads", gradients)):
        on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        save_file(on_host, options.answers / f"{stem}.safetensors")
    (options.answers / "training.json").write_text(json.dumps({"losses": [loss.item()]}))
    print(f"PyTorch {torch.__version__} on {device}")


if __name__ == "__main__":
    main()
