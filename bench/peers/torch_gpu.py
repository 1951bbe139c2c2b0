"""Times a GPT-2's or a Llama's training step under bf16 autocast, with f32 weights and fused AdamW.

It needs PyTorch 2.5 and nothing else, since the GPU kit carries it to machines that lack
transformers. Its metrics and its trace have the form of kerf's own, so that one reader serves both.
"""

# mypy: disable-error-code="import-not-found"
# mypy: allow-subclassing-any

import argparse
import array
import functools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch._dynamo  # The optimizer would import it later, while the GPU stands idle.
import torch._functorch.config
from torch import Tensor, nn
from torch.nn import functional

Config = dict[str, Any]

# A tuned trainer pads its vocabulary, because an odd size keeps the head off the fastest matmuls.
VOCABULARY_MULTIPLE = 64
STOCK_DROPOUT = 0.1


def attend(query: Tensor, key: Tensor, value: Tensor, dropout: float = 0.0) -> Tensor:
    """Takes [batch, position, head, element], and joins the heads of the result."""
    query, key, value = (each.transpose(1, 2) for each in (query, key, value))
    mixed = functional.scaled_dot_product_attention(
        query, key, value, dropout_p=dropout, is_causal=True, enable_gqa=key.shape != query.shape
    )
    return mixed.transpose(1, 2).flatten(2)


class Gpt2Layer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.heads = config["n_embd"], config["n_head"]
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.attention_dropout = float(config.get("attn_pdrop", STOCK_DROPOUT))
        drop = nn.Dropout(config.get("resid_pdrop", STOCK_DROPOUT))
        self.out = nn.Sequential(nn.Linear(width, width), drop)
        widen, narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), widen, nn.GELU("tanh"), narrow, drop)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).unflatten(2, (3, self.heads, -1)).unbind(2)
        x = x + self.out(attend(query, key, value, self.attention_dropout))
        return x + self.mlp(x)


class LlamaLayer(nn.Module):
    def __init__(self, config: Config, length: int) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.head_size = size = width // config["num_attention_heads"]
        keys = size * config["num_key_value_heads"]
        self.norms = nn.ModuleList(nn.RMSNorm(width, 1e-6) for _ in range(2))
        self.project = nn.ModuleList(nn.Linear(width, n, bias=False) for n in (width, keys, keys))
        self.out = nn.Linear(width, width, bias=False)
        self.gate, self.up = (nn.Linear(width, inner, bias=False) for _ in range(2))
        self.down = nn.Linear(inner, width, bias=False)
        angles = torch.outer(torch.arange(length), 1e4 ** (torch.arange(0, size, 2) / -size))
        self.register_buffer("turns", torch.stack((angles.cos(), angles.sin())).unsqueeze(2))

    def rotate(self, x: Tensor) -> Tensor:
        (cos, sin), (first, second) = self.turns.to(x.dtype), x.chunk(2, dim=3)
        return torch.cat((first * cos - second * sin, second * cos + first * sin), dim=3)

    def forward(self, x: Tensor) -> Tensor:
        normal = self.norms[0](x)
        query, key, value = (to(normal).unflatten(2, (-1, self.head_size)) for to in self.project)
        x = x + self.out(attend(self.rotate(query), self.rotate(key), value))
        normal = self.norms[1](x)
        return x + self.down(functional.silu(self.gate(normal)) * self.up(normal))


class LanguageModel(nn.Module):
    """Gives the loss, so that torch.compile fuses that too. The head is the table of tokens."""

    def __init__(self, config: Config, length: int) -> None:
        super().__init__()
        if config["model_type"] == "gpt2":
            width = config["n_embd"]
            self.positions = nn.Embedding(config["n_positions"], width)
            layers = [Gpt2Layer(config) for _ in range(config["n_layer"])]
            drop = nn.Dropout(config.get("embd_pdrop", STOCK_DROPOUT))
            self.layers = nn.Sequential(drop, *layers, nn.LayerNorm(width))
        elif config["model_type"] == "llama" and config.get("tie_word_embeddings"):
            width, self.positions = config["hidden_size"], None
            others = [LlamaLayer(config, length) for _ in range(config["num_hidden_layers"])]
            self.layers = nn.Sequential(*others, nn.RMSNorm(width, 1e-6))
        else:
            sys.exit("the model is neither a GPT-2 nor a Llama with tied embeddings")
        padding = -config["vocab_size"] % VOCABULARY_MULTIPLE
        self.table = nn.Embedding(config["vocab_size"] + padding, width)
        # As kerf starts a model, so that the two sides' losses can be compared.
        for name, weight in self.named_parameters():
            if weight.dim() == 2:
                nn.init.normal_(weight, std=0.02)
            elif name.endswith("bias"):
                nn.init.zeros_(weight)

    def forward(self, tokens: Tensor, labels: Tensor) -> Tensor:
        x = self.table(tokens)
        if self.positions is not None:
            x = x + self.positions.weight[: tokens.shape[1]]
        logits = functional.linear(self.layers(x), self.table.weight)
        return functional.cross_entropy(logits.flatten(end_dim=1), labels.flatten())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("config", type=Path)
    add("--data", type=Path, required=True, help="uint32 tokens: one batch, and one more")
    add("--seq-len", type=int, required=True)
    add("--steps", type=int, required=True)
    add("--lr", type=float, required=True)
    add("--metrics", type=Path, required=True, help="gets a line of JSON for each step")
    add("--profile", type=Path, help="a folder for trace.json, of further steps")
    add("--profile-active", type=int, default=3, help="how many")
    add("--wait", action="store_true", help="print 'ready' and read a line before the first step")
    add("--compile", action="store_true")
    add("--device", choices=["cuda", "cpu"], default="cuda")
    return parser.parse_args()


def compile_then(model: nn.Module, pause: Callable[[], None]) -> Any:
    """Pauses once both passes are compiled, and before Inductor tunes a kernel by running it."""
    settings = torch._functorch.config
    if hasattr(settings, "force_non_lazy_backward_lowering"):
        settings.force_non_lazy_backward_lowering = True

    def backend(graph: Any, inputs: Any) -> Any:
        compiled = torch._dynamo.lookup_backend("inductor")(graph, inputs)
        pause()
        return compiled

    return torch.compile(model, fullgraph=True, backend=backend)


def main() -> None:
    options = parse_options()
    is_gpu = options.device == "cuda"
    if is_gpu and not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} sees no GPU")

    @functools.cache
    def wait_for_turn() -> None:
        if options.wait:
            print("\nready", flush=True)
            if not sys.stdin.readline():
                sys.exit("the input closed before this side's turn came")

    if not options.compile:
        wait_for_turn()
    torch.manual_seed(0)
    with torch.device(options.device):
        model = LanguageModel(json.loads(options.config.read_text()), options.seq_len)
        stream = torch.tensor(array.array("I", options.data.read_bytes()).tolist())
    tokens, labels = (part.reshape(-1, options.seq_len) for part in (stream[:-1], stream[1:]))
    optimizer = torch.optim.AdamW(model.parameters(), lr=options.lr, fused=True)
    loss_of = compile_then(model, wait_for_turn) if options.compile else model
    where = torch.cuda.get_device_name() if is_gpu else "the CPU"
    print(f"PyTorch {torch.__version__} on {where}", flush=True)

    def take_step() -> dict[str, float]:
        start = time.perf_counter()
        with torch.autocast(options.device, dtype=torch.bfloat16):
            loss = loss_of(tokens, labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if is_gpu:
            torch.cuda.synchronize()
        return {"seconds": time.perf_counter() - start, "loss": loss.item()}

    with options.metrics.open("w") as metrics:
        for _ in range(options.steps):
            print(json.dumps(take_step()), file=metrics, flush=True)
    if options.profile:
        activity = getattr(torch.profiler.ProfilerActivity, options.device.upper())
        with torch.profiler.profile(activities=[activity]) as profiler:
            for _ in range(options.profile_active):
                take_step()
        options.profile.mkdir(parents=True, exist_ok=True)
        profiler.export_chrome_trace(str(options.profile / "trace.json"))


if __name__ == "__main__":
    main()
