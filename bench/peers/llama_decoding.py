"""llama_decoding.py FOLDER SCRATCH THREADS PROMPT NEW ROUNDS: times llama.cpp's llama-bench.

That program is $LLAMA_BENCH, or is on the PATH. It feeds random tokens, so the GGUF files here have
no vocabulary, and keep Hugging Face's order of the rotary pairs: they serve only to be timed. The
last line of the output is the report.
"""

# mypy: disable-error-code="import-not-found"

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import gguf
import torch
from safetensors.torch import load_file

# For 16 bits, llama.cpp gets whichever type it runs faster.
TYPES = {"f32": {"f32": torch.float32}, "bf16": {"bf16": torch.bfloat16, "f16": torch.float16}}


def describe(writer: Any, config: dict[str, Any]) -> int:
    """Writes the hyperparameters, and returns the number of layers."""
    if config["model_type"] == "gpt2":
        layers, width, heads = config["n_layer"], config["n_embd"], config["n_head"]
        writer.add_context_length(config["n_positions"])
        writer.add_feed_forward_length(4 * width)
        writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    else:
        layers, width = config["num_hidden_layers"], config["hidden_size"]
        heads = config["num_attention_heads"]
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_block_count(layers)
    writer.add_embedding_length(width)
    writer.add_head_count(heads)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("none")
    return int(layers)


def write_gguf(folder: Path, path: Path, kind: str, dtype: Any) -> None:
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, config["model_type"])
    family = gguf.MODEL_ARCH[config["model_type"].upper()]
    names = gguf.get_tensor_name_map(family, describe(writer, config))
    for name, tensor in load_file(folder / "model.safetensors").items():
        if name.endswith(".attn.bias"):  # GPT-2's stored causal mask.
            continue
        known = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if tensor.dim() == 1 or known == "position_embd.weight":
            writer.add_tensor(known, tensor.float().numpy())
            continue
        is_in_first = config["model_type"] == "gpt2" and known.startswith("blk.")
        matrix = (tensor.T if is_in_first else tensor).to(dtype).contiguous()
        stored = gguf.GGMLQuantizationType[kind.upper()]
        writer.add_tensor(known, matrix.view(torch.uint8).numpy(), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    program = shutil.which(os.environ.get("LLAMA_BENCH", "llama-bench"))
    if not program:
        sys.exit("there is no llama-bench on the PATH, and LLAMA_BENCH names none")
    folder, path = Path(sys.argv[1]), Path(sys.argv[2]) / "model.gguf"
    threads, prompt, new, rounds = map(int, sys.argv[3:])
    # It runs with and without its fused attention, and the faster counts.
    words = ["-m", path, "-t", threads, "-p", 0, "-d", prompt, "-n", new - 1, "-r", rounds]
    words += ["-fa", "0,1", "-ngl", 0, "-o", "json"]
    seconds, types = {}, {}
    for precision, kinds in TYPES.items():
        times = []
        for kind, dtype in kinds.items():
            write_gguf(folder, path, kind, dtype)
            with path.open("rb") as file:  # Otherwise it is written out while llama-bench runs.
                os.fsync(file)
            runs = json.loads(subprocess.check_output([program, *map(str, words)]))
            times += [(ns / 1e9 / (new - 1), kind) for run in runs for ns in run["samples_ns"]]
            path.unlink()
        seconds[precision], types[precision] = min(times)
    versions = {"llama.cpp": f"build {runs[0]['build_number']} ({runs[0]['build_commit']})"}
    print(json.dumps({"versions": versions, "seconds": seconds, "types": types}), flush=True)
