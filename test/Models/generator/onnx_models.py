"""`python -B -m generator.onnx_models [--into DIR] [NAME ...]`: writes ONNX models and answers."""

import argparse
from functools import partial
from pathlib import Path

import torch
import transformers as tf
from torch.export import Dim

from .architectures import ARCHITECTURES
from .case import Case, hf, padded_tokens
from .onnx_edges import EDGES
from .onnx_export import EXPORTERS, drop_sources, export
from .onnx_operators import GRAPHS
from .onnx_training import write_training

OPEN = {0: Dim("batch"), 1: Dim("sequence")}
LLAMA = Case(
    "llama",
    5,
    hf(
        tf.LlamaForCausalLM,
        vocab_size=32,
        hidden_size=16,
        intermediate_size=40,
        num_hidden_layers=1,
        num_attention_heads=4,
        num_key_value_heads=2,
    ),
    partial(padded_tokens, 32, batch=3, seq=7),
    dynamic_shapes={"input_ids": OPEN, "attention_mask": OPEN},
    example=partial(padded_tokens, 32, batch=2, seq=5),
)


def write_committed(root: Path) -> None:
    for name, graph in (GRAPHS | EDGES).items():
        graph().write(root / name)
    write_training(root / "training")
    export(LLAMA, root / "llama", "dynamo", opset_version=21, external_data=True)
    drop_sources(root / "llama/dynamo.onnx")
    export(LLAMA, root / "llama", "script", opset_version=17)


def main() -> None:
    parser = argparse.ArgumentParser(prog="generator.onnx_models", description=__doc__)
    parser.add_argument("--into", type=Path, default=Path(__file__).resolve().parents[1] / "onnx")
    known = {case.name: case for case in ARCHITECTURES}
    parser.add_argument("names", nargs="*", metavar="NAME", help="an architecture")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - known.keys():
        parser.error(f"unknown architecture {min(unknown)}; they are {', '.join(known)}")
    torch.set_num_threads(1)
    if not arguments.names:
        write_committed(arguments.into)
    for name in arguments.names:
        for exporter in EXPORTERS:
            export(known[name], arguments.into / name, exporter)


if __name__ == "__main__":
    main()
