"""contents.py FILE... prints the metadata of safetensors files, and each tensor's digest."""

import hashlib
import json
import struct
import sys
from pathlib import Path

lines = set()
for path in sys.argv[1:]:
    data = Path(path).read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    header = json.loads(data[8:start])
    lines.add(f"__metadata__ {header.pop('__metadata__', None)}")
    for name, entry in header.items():
        first, end = entry["data_offsets"]
        digest = hashlib.sha256(data[start + first : start + end]).hexdigest()[:12]
        lines.add(f"{name} {entry['dtype']} {entry['shape']} {digest}")
print("\n".join(sorted(lines)))
