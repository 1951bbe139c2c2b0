"""tensors.py write FILE NAME=EXPRESSION... | show FILE

Writes safetensors from nested Python lists, of floats or of integers; or prints a file's tensors.
"""

import json
import struct
import sys
from pathlib import Path

CODES = {"F32": "f", "F64": "d", "F16": "e", "I64": "q", "I32": "i", "I16": "h", "I8": "b"}
CODES |= {"U64": "Q", "U32": "I", "U16": "H", "U8": "B", "BOOL": "B"}


def write(path, assignments):
    pairs = (assignment.split("=", 1) for assignment in assignments)
    save(path, {name: eval(expression) for name, expression in pairs})


def save(path, tensors, floats="F32"):
    header, body = {}, b""
    for name, nested in tensors.items():
        values, shape = [nested], []
        while isinstance(values[0], list):
            shape.append(len(values[0]))
            values = [value for row in values for value in row]
        dtype = floats if any(isinstance(value, float) for value in values) else "I64"
        data = struct.pack(f"<{len(values)}{CODES[dtype]}", *values)
        span = [len(body), len(body) + len(data)]
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": span}
        body += data
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)


def read(path):
    """For each name, the shape and the flat values."""
    data = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    tensors = {}
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            raw = data[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]]
            if entry["dtype"] == "BF16":  # The upper half of an f32.
                raw = b"".join(b"\0\0" + raw[at : at + 2] for at in range(0, len(raw), 2))
                entry["dtype"] = "F32"
            values = struct.iter_unpack(CODES[entry["dtype"]], raw)
            tensors[name] = entry["shape"], [value for (value,) in values]
    return tensors


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]), sys.argv[3:])
    else:
        for name, (shape, values) in sorted(read(Path(sys.argv[2])).items()):
            print(f"{name} {shape}: {' '.join(f'{value:g}' for value in values)};")
