"""`python -B -m generator.checkpoints [--into DIR] [NAME...]`: writes tiny Hugging Face models.

Beside each checkpoint, `variants.json` lists edits to its config, and `expected.safetensors` holds
transformers' logits for each, under the same name. An edit is the keys to set; `$drop` lists the
keys to remove.
"""

import argparse
import json
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers as tf
from safetensors.torch import load_file, save_file
from transformers.activations import ACT2CLS

from .case import randomise, token_ids
from .emit import check, forward, forward_in_float64, write_tensors

Edit = dict[str, Any]
VOCABULARY, BATCH, POSITIONS = 19, 2, 12


@dataclass(frozen=True)
class Checkpoint:
    name: str
    model_type: str
    config: Edit
    variants: dict[str, Edit] = field(default_factory=dict)
    save: Edit = field(default_factory=dict)  # Options of save_pretrained.
    headless: bool = False  # Saved from the base model, so that the names have no prefix.
    dtype: torch.dtype = torch.float32


def rope(rope_type: str, **options: Any) -> Edit:
    return {"rope_parameters": {"rope_type": rope_type, "rope_theta": 50.0, **options}}


def old_rope(scaling: Edit | None, **others: Any) -> Edit:
    return {"$drop": ["rope_parameters"], "rope_scaling": scaling, "rope_theta": 30, **others}


def drop(*keys: str) -> Edit:
    return {"$drop": list(keys)}


ORIGINAL = "original_max_position_embeddings"
LLAMA3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, ORIGINAL: 32}
LONG = {"short_factor": [1.0, 1.5, 2.0, 2.5], "long_factor": [2.0, 3.0, 5.0, 7.0]}
ROPES = {
    "old-unscaled": old_rope(None),
    "old-linear": old_rope({"type": "linear", "factor": 2}),
    "old-llama3": old_rope({"rope_type": "llama3", **LLAMA3}),
    "old-yarn": old_rope({"type": "yarn", "factor": 4.0, ORIGINAL: 16}),
    "old-longrope": old_rope({"type": "longrope", **LONG}, **{ORIGINAL: 8}),
    "both-spellings": rope("linear", factor=3.0)
    | {"rope_scaling": {"type": "linear", "factor": 2}},
    "linear": rope("linear", factor=3.0),
    "dynamic-short": rope("dynamic", factor=2.0),
    "dynamic-long": rope("dynamic", factor=2.0) | {"max_position_embeddings": 8},
    "llama3": rope("llama3", **LLAMA3),
    "llama3-step": rope("llama3", **LLAMA3 | {"high_freq_factor": 1.0}),
    "yarn": rope("yarn", factor=4.0),
    "yarn-gain": rope("yarn", factor=None, attention_factor=1.3, **{ORIGINAL: 16}),
    "yarn-mscale": rope("yarn", factor=4.0, mscale=2.0, mscale_all_dim=0.7),
    "yarn-ramp": rope("yarn", factor=4.0, beta_fast=6, beta_slow=0.7, truncate=False),
    "longrope-short": rope("longrope", **LONG, **{ORIGINAL: POSITIONS}),
    "longrope-long": rope("longrope", factor=3.0, **LONG, **{ORIGINAL: POSITIONS - 1}),
    "proportional": rope("proportional", factor=2.0, partial_rotary_factor=0.6),
}
# The other two have parameters.
ACTIVATIONS = {
    name: {"activation_function": name} for name in ACT2CLS if name not in ("prelu", "xielu")
}

GPT2 = dict(n_embd=12, n_layer=2, n_head=3, n_positions=16, bos_token_id=0, eos_token_id=0)
OPT = dict(
    hidden_size=12,
    ffn_dim=20,
    num_hidden_layers=2,
    num_attention_heads=2,
    max_position_embeddings=POSITIONS,
)
LLAMA = dict(
    hidden_size=16,
    intermediate_size=10,
    num_hidden_layers=2,
    num_attention_heads=4,
    num_key_value_heads=2,
    max_position_embeddings=64,
)
LLAMA_DEFAULTS = ("rope_parameters", "rms_norm_eps", "hidden_act", "tie_word_embeddings", "dtype")
SLIDES = {"use_sliding_window": True, "sliding_window": 3}
ALTERNATING = ["sliding_attention", "full_attention"]
MIXTURE = LLAMA | dict(hidden_size=12, head_dim=4, moe_intermediate_size=6, num_experts_per_tok=2)
DEEPSEEK = dict(
    hidden_size=12,
    intermediate_size=10,
    moe_intermediate_size=4,
    num_hidden_layers=2,
    num_attention_heads=2,
    num_key_value_heads=2,
    max_position_embeddings=64,
    q_lora_rank=6,
    kv_lora_rank=5,
    qk_rope_head_dim=4,
    qk_nope_head_dim=2,
    v_head_dim=3,
    first_k_dense_replace=1,
    n_routed_experts=8,
    num_experts_per_tok=3,
    n_group=4,
    topk_group=2,
)

CHECKPOINTS = (
    Checkpoint(
        "gpt2",
        "gpt2",
        GPT2,
        {
            "defaults": drop("activation_function", "layer_norm_epsilon", "tie_word_embeddings"),
            "unscaled": {"scale_attn_weights": False},
            "scaled-by-layer": {"scale_attn_by_inverse_layer_idx": True},
            "upcast": {"reorder_and_upcast_attn": True},
            "epsilon": {"layer_norm_epsilon": 0.1},
            "common-names": drop("n_head") | {"num_attention_heads": 2, "num_hidden_layers": 1},
        },
        headless=True,
    ),
    Checkpoint(
        "gpt2-untied",
        "gpt2",
        GPT2 | dict(n_inner=7, tie_word_embeddings=False, activation_function="prelu"),
        {"tied-but-different": {"tie_word_embeddings": True}},
    ),
    Checkpoint(
        "opt",
        "opt",
        OPT,
        ACTIVATIONS | {"no-final-norm": {"_remove_final_layer_norm": True}},
        headless=True,
    ),
    Checkpoint(
        "opt-projected", "opt", OPT | dict(word_embed_proj_dim=8, do_layer_norm_before=False)
    ),
    Checkpoint(
        "opt-unbiased", "opt", OPT | dict(enable_bias=False, layer_norm_elementwise_affine=False)
    ),
    Checkpoint(
        "llama",
        "llama",
        LLAMA | dict(head_dim=8, attention_bias=True, mlp_bias=True),
        ROPES | {"defaults": drop(*LLAMA_DEFAULTS), "epsilon": {"rms_norm_eps": 0.1}},
        save={"max_shard_size": "9KB"},
    ),
    Checkpoint(
        "llama-bf16",
        "llama",
        LLAMA | dict(num_key_value_heads=None, tie_word_embeddings=True),
        {"old-keys": drop("dtype", "head_dim", "num_key_value_heads") | {"torch_dtype": "float32"}},
        dtype=torch.bfloat16,
    ),
    Checkpoint(
        "mistral",
        "mistral",
        LLAMA | dict(sliding_window=5, num_key_value_heads=1),
        {
            "defaults": drop("sliding_window", *LLAMA_DEFAULTS),
            "no-window": {"sliding_window": None},
            "own-key-only": {"sliding_window": 1},
            "all-but-one-key": {"sliding_window": POSITIONS - 1},
            "alternating": {"layer_types": ALTERNATING},
        },
    ),
    Checkpoint(
        "qwen2",
        "qwen2",
        LLAMA | dict(tie_word_embeddings=True),
        {
            "window-unused": drop("layer_types") | {"sliding_window": 3, "max_window_layers": 0},
            "late-window": drop("layer_types") | SLIDES | {"max_window_layers": 1},
            "early-window": SLIDES | {"layer_types": ALTERNATING},
        },
    ),
    Checkpoint(
        "mixtral",
        "mixtral",
        LLAMA | dict(num_local_experts=3),
        {
            "defaults": drop("num_experts_per_tok", "sliding_window", *LLAMA_DEFAULTS),
            "one-expert": {"num_experts_per_tok": 1},
            "every-expert": {"num_experts_per_tok": 3},
            "window": {"sliding_window": 4},
        },
        save={"max_shard_size": "15KB"},
    ),
    Checkpoint(
        "qwen3",
        "qwen3",
        LLAMA | dict(hidden_size=12, head_dim=4, attention_bias=True),
        {
            "defaults": drop("layer_types", *LLAMA_DEFAULTS),
            "late-window": drop("layer_types") | SLIDES | {"max_window_layers": 1},
        },
    ),
    Checkpoint(
        "qwen3-moe",
        "qwen3_moe",
        MIXTURE | dict(num_experts=5),
        {
            "defaults": drop("norm_topk_prob", "mlp_only_layers", *LLAMA_DEFAULTS),
            "normalized": {"norm_topk_prob": True},
            "one-expert": {"num_experts_per_tok": 1},
            "gelu": {"hidden_act": "gelu"},
            "mish": {"hidden_act": "mish"},
            "window": SLIDES,
        },
    ),
    Checkpoint(
        "qwen3-moe-dense",
        "qwen3_moe",
        MIXTURE | dict(num_experts=3, mlp_only_layers=[0]),
        {"by-step": {"mlp_only_layers": [], "decoder_sparse_step": 2}},
    ),
    Checkpoint(
        "gemma3",
        "gemma3_text",
        LLAMA | dict(hidden_size=12, head_dim=4, sliding_window=3, layer_types=ALTERNATING),
        {
            "defaults": drop("rope_parameters", "hidden_activation", "query_pre_attn_scalar"),
            "old-keys": old_rope({"rope_type": "linear", "factor": 8.0}, rope_local_base_freq=5)
            | drop("rope_parameters", "layer_types", "_sliding_window_pattern")
            | {"sliding_window_pattern": 2, "query_pre_attn_scalar": 3},
            "scaled": {"query_pre_attn_scalar": 3},
            "capped": {"final_logit_softcapping": 1.5},
        },
    ),
    Checkpoint(
        "deepseek-v3",
        "deepseek_v3",
        DEEPSEEK,
        {
            "defaults": drop("rope_interleave", "routed_scaling_factor", *LLAMA_DEFAULTS),
            "halves-turn": {"rope_interleave": False},
            "yarn-mscale": rope("yarn", factor=4.0, mscale=2.0, mscale_all_dim=0.7),
            "old-yarn": old_rope({"type": "yarn", "factor": 4, "mscale": 1, "mscale_all_dim": 1}),
            "one-group": {"n_group": 1, "topk_group": 1},
            "one-of-two-groups": {"n_group": 2, "topk_group": 1},
            "raw-shares": {"norm_topk_prob": False, "routed_scaling_factor": 1.5},
        },
    ),
    Checkpoint(
        "deepseek-v3-lite",
        "deepseek_v3",
        DEEPSEEK
        | dict(q_lora_rank=None, num_hidden_layers=1, first_k_dense_replace=0)
        | dict(n_shared_experts=2, attention_bias=True),
    ),
    Checkpoint(
        "gpt-oss",
        "gpt_oss",
        LLAMA
        | dict(hidden_size=12, intermediate_size=6, head_dim=4, sliding_window=3)
        | dict(num_local_experts=4, num_experts_per_tok=2, max_position_embeddings=131072),
        {
            "defaults": drop("layer_types", "attention_bias", *LLAMA_DEFAULTS),
            "unscaled": rope("default"),
            "one-expert": {"num_experts_per_tok": 1},
        },
    ),
)


def answer(folder: Path, edit: Edit, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
    """The logits of the directory as transformers loads it, after the edit."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch) / "model"))
        config = json.loads((folder / "config.json").read_text()) | edit
        for key in config.pop("$drop", []):
            del config[key]
        (copy / "config.json").write_text(json.dumps(config))
        model = tf.AutoModelForCausalLM.from_pretrained(
            copy, dtype=torch.float32, experts_implementation="eager"
        )
        expected = forward_in_float64(model, inputs)
        check(forward(model, inputs), expected)
        return expected[0]


def write(case: Checkpoint, folder: Path) -> None:
    torch.manual_seed(0)
    config = tf.AutoConfig.for_model(
        case.model_type, vocab_size=VOCABULARY, use_cache=False, **case.config
    )
    model = tf.AutoModelForCausalLM.from_config(config)
    randomise(model)
    for name, buffer in model.named_buffers():
        if name.endswith("e_score_correction_bias"):
            buffer.uniform_(-0.2, 0.2)
    inputs = {"input_ids": token_ids(VOCABULARY, BATCH, POSITIONS)}

    shutil.rmtree(folder, ignore_errors=True)
    (model.base_model if case.headless else model).to(case.dtype).save_pretrained(
        folder, **case.save
    )
    (folder / "generation_config.json").unlink(missing_ok=True)
    if case.name == "gpt2":  # The published checkpoint also stores each layer's mask.
        tensors = load_file(folder / "model.safetensors")
        tensors["h.0.attn.bias"] = torch.ones(1, 1, 16, 16).tril()
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})

    variants = {"saved": {}} | case.variants
    answers = {name: answer(folder, edit, inputs) for name, edit in variants.items()}
    write_tensors(folder / "inputs.safetensors", inputs)
    write_tensors(folder / "expected.safetensors", answers)
    lines = [f"  {json.dumps(name)}: {json.dumps(edit)}" for name, edit in variants.items()]
    (folder / "variants.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="generator.checkpoints", description=__doc__)
    parser.add_argument("--into", type=Path, default=Path(__file__).resolve().parents[1] / "hf")
    parser.add_argument("names", nargs="*", help="the directories to write (all)")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    tf.logging.disable_progress_bar()
    for case in CHECKPOINTS:
        if case.name in arguments.names or not arguments.names:
            write(case, arguments.into / case.name)
            print("wrote", case.name, flush=True)


if __name__ == "__main__":
    main()
