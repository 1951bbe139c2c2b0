"""token_files.py FOLDER writes the same tokens in each format, and some files that are wrong."""

import struct
import sys
from pathlib import Path

TOKENS = [i * i % 19 for i in range(96)]


def bare(code, order="<"):
    return struct.pack(f"{order}{len(TOKENS)}{code}", *TOKENS)


def npy(descr, data, shape="(96,)", by_columns=False, version=1):
    header = f"{{'descr': '{descr}', 'fortran_order': {by_columns}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


def llmc(magic, version, data):
    return struct.pack("<3i", magic, version, len(TOKENS)).ljust(1024, b"\0") + data


def index(code, width):
    """Two documents of one sequence each."""
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, code, 2, 3)
    return header + struct.pack("<2i2q3q", 40, 56, 0, 40 * width, 0, 1, 2)


FILES = {
    "bare": bare("H"),
    "wide": bare("I"),
    "widest": bare("q"),
    "large-vocabulary": struct.pack("<4096H", *(50256 // (1 + i * i % 997) for i in range(4096))),
    "narrow.npy": npy("<u2", bare("H")),
    "rows.npy": npy("<i8", bare("q"), shape="(8, 12)", version=2),
    "big-endian.npy": npy(">i4", bare("i", ">")),
    "llmc.bin": llmc(20240520, 1, bare("H")),
    "llmc-wide.bin": llmc(20240801, 7, bare("I")),
    "megatron.bin": bare("i"),
    "megatron.idx": index(4, 4),
    "floats.npy": npy("<f4", bare("f")),
    "columns.npy": npy("<u2", bare("H"), shape="(8, 12)", by_columns=True),
    "short.npy": npy("<u2", bare("H"))[:-2],
    "stub.npy": npy("<u2", bare("H"))[:20],
    "llmc-new.bin": llmc(20240520, 2, bare("H")),
    "stale.bin": bare("i"),
    "stale.idx": index(8, 2),
    "tokens.npz": b"PK\x03\x04" + bare("H"),
}
for name, contents in FILES.items():
    Path(sys.argv[1], name).write_bytes(contents)
