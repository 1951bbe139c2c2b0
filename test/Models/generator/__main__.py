"""`python -B -m generator [--into DIR] [NAME ...]`: writes these cases, or the committed ones."""

import argparse
from pathlib import Path

import torch

from .architectures import ARCHITECTURES
from .compositions import COMPOSITIONS
from .emit import emit
from .layers import LAYERS
from .models import MODELS
from .operators import OPERATORS

COMMITTED = MODELS + OPERATORS + COMPOSITIONS + LAYERS


def main() -> None:
    parser = argparse.ArgumentParser(prog="generator", description=__doc__)
    parser.add_argument("--into", type=Path, default=Path(__file__).resolve().parent.parent)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="a case, or 'architectures' for all of those"
    )
    arguments = parser.parse_args()

    known = {case.name: (case,) for case in COMMITTED + ARCHITECTURES} | {
        "architectures": ARCHITECTURES
    }
    if unknown := set(arguments.names) - known.keys():
        parser.error(f"unknown case {min(unknown)}; the cases are {', '.join(known)}")
    torch.set_num_threads(1)
    for case in [case for name in arguments.names for case in known[name]] or COMMITTED:
        emit(case, arguments.into / case.name)
        print("wrote", case.name, flush=True)


if __name__ == "__main__":
    main()
