"""constrain.py OUTPUT VALUE=LAYOUT... writes block.mlir with a constraint on each of these values.

A value that is named twice gets two in a row. `?VALUE=LAYOUT` leaves the constraint's result
unused."""

import re
import sys
from pathlib import Path

lines = Path(__file__).with_name("block.mlir").read_text().splitlines()
body = next(at for at, line in enumerate(lines) if line.endswith("{"))
for number, argument in reversed(list(enumerate(sys.argv[2:]))):
    name, layout = argument.lstrip("?").split("=")
    at = next((at for at, line in enumerate(lines) if line.startswith(f"  %{name} =")), body)
    if at == body:
        tensor = re.search(rf"%{name}: (\S+)", "\n".join(lines))[1]
    else:
        tensor = lines[at].split()[-1]
    if not argument.startswith("?"):
        lines[at + 1 :] = [re.sub(rf"%{name}\b", f"%c{number}", line) for line in lines[at + 1 :]]
    lines.insert(
        at + 1, f"  %c{number} = dist.constraint %{name} to #dist.layout<[{layout}]> : {tensor}"
    )
Path(sys.argv[1]).write_text("\n".join(lines) + "\n")
