"""The kit's two tables, and the files and options that belong to a row."""

from dataclasses import dataclass
from pathlib import Path

# The answers of test/Models were made with these.
CHECKED_STEPS = 5
OPTIMIZER = "--lr 0.01 --betas 0.9,0.95 --eps 1e-6 --weight-decay 0.1 --clip-norm 1".split()
PROMPT_TOKENS, NEW_TOKENS = 9, 8


@dataclass(frozen=True)
class Program:
    """A row of programs.txt."""

    name: str
    model: str
    ranks: int
    expects_cudnn: bool
    tolerance: float
    options: tuple[str, ...]

    @property
    def trains(self) -> bool:
        return "--train" in self.options

    @property
    def decodes(self) -> bool:
        return "--decode" in self.options

    def size(self, flag: str) -> int:
        if flag not in self.options:
            raise SystemExit(
                f"error: the row of '{self.name}' in programs.txt has no {flag}\n"
                "note: a config needs --batch-size N and --seq-len N"
            )
        return int(self.options[self.options.index(flag) + 1])


@dataclass(frozen=True)
class Step:
    """A row of gpu-steps.txt."""

    name: str
    batch: int
    length: int
    expects_cudnn: bool


def _rows(table: Path) -> list[list[str]]:
    rows = (line.split() for line in table.read_text().splitlines())
    return [words for words in rows if words and not words[0].startswith("#")]


def _is_yes(word: str) -> bool:
    if word not in ("yes", "no"):
        raise SystemExit(f"error: a table has '{word}' under CUDNN\nnote: write yes or no")
    return word == "yes"


def read_programs(table: Path) -> list[Program]:
    return [
        Program(name, model, int(ranks), _is_yes(cudnn), float(tolerance), tuple(options))
        for name, model, ranks, cudnn, tolerance, *options in _rows(table)
    ]


def read_steps(table: Path) -> list[Step]:
    return [
        Step(name, int(batch), int(length), _is_yes(cudnn))
        for name, batch, length, cudnn in _rows(table)
    ]


def weights_in(folder: Path) -> list[object]:
    """With neither file, a program draws its weights from the seed."""
    files = [folder / "weights.safetensors", folder / "model.pt2"]
    return next((["--weights", file] for file in files if file.exists()), [])


def data_in(folder: Path) -> list[object]:
    if (folder / "tokens.bin").exists():
        return ["--data", folder / "tokens.bin", "--token-type", "uint32"]
    return ["--data", folder / "batch.safetensors"]


def prompts_in(folder: Path) -> list[object]:
    prompts = folder / "prompts.safetensors"
    return ["--inputs", prompts, "--max-new-tokens", NEW_TOKENS, "--ignore-eos"]
