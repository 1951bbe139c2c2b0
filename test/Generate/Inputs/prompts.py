"""Runs `kerf generate` and `kerf run` on lists of tokens, in the current directory."""

import subprocess
from pathlib import Path

import tensors


def rows_of(values, width):
    return [values[at : at + width] for at in range(0, len(values), width)]


def generate(model, prompts, count, *options):
    """Pads every other prompt on the left."""
    width = max(map(len, prompts))

    def padded(number, row):
        padding = [0] * (width - len(row))
        return padding + row if number % 2 else row + padding

    inputs = {
        "input_ids": [padded(*pair) for pair in enumerate(prompts)],
        "attention_mask": [padded(number, [1] * len(row)) for number, row in enumerate(prompts)],
    }
    tensors.save(Path("prompts"), inputs)
    files = ["--inputs", "prompts", "--outputs", "tokens", "--max-new-tokens", str(count)]
    subprocess.run(["kerf", "generate", model, *files, *options], check=True)
    shape, tokens = tensors.read(Path("tokens"))["tokens"]
    assert shape == [len(prompts), count], shape
    return rows_of(tokens, count)


def logits(model, rows, width):
    """Without a cache: by row, position and token."""
    padded = [row + [0] * (width - len(row)) for row in rows]
    tensors.save(Path("whole"), {"input_ids": padded, "attention_mask": [[1] * width] * len(rows)})
    subprocess.run(["kerf", "run", model, "--inputs", "whole", "--outputs", "logits"], check=True)
    ((shape, values),) = tensors.read(Path("logits")).values()
    return rows_of(rows_of(values, shape[2]), width)
