"""checkpoint.py SOURCE COPY [EDIT...] copies a Hugging Face directory, and edits the copy.

KEY=JSON sets a key of the config, and KEY alone removes it. rename:OLD=NEW renames a tensor, and
copy:OLD=NEW repeats it. place:JSON makes that the index's entry for lm_head.weight.
"""

import json
import re
import shutil
import struct
import sys
from pathlib import Path


def read_tensors(path):
    """The header of a safetensors file, and the data."""
    contents = path.read_bytes()
    end = 8 + struct.unpack_from("<Q", contents)[0]
    return json.loads(contents[8:end]), contents[end:]


def write_tensors(path, header, data):
    """Writes the bytes of `data` that the header names, with no gap or overlap."""
    entries, packed = {}, b""
    for name, entry in header.items():
        if name != "__metadata__":
            own = data[slice(*entry["data_offsets"])]
            entries[name] = entry | {"data_offsets": [len(packed), len(packed) + len(own)]}
            packed += own
    text = json.dumps(entries).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + packed)


def copy_logits(source, name, path):
    header, data = read_tensors(source)
    write_tensors(path, {"logits": header[name]}, data)


def keep_layers(path, count):
    header, data = read_tensors(path)
    layers = {name: re.search(r"\.(\d+)\.", name) for name in header}
    kept = {name: header[name] for name, n in layers.items() if not n or int(n[1]) < count}
    write_tensors(path, kept, data)


def copy_with(source, copy, changes):
    """`changes` are keys to set in the config; its "$drop" lists those to remove."""
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(source, copy)
    config = json.loads((source / "config.json").read_text()) | changes
    for key in config.pop("$drop", []):
        del config[key]
    (copy / "config.json").write_text(json.dumps(config))


def rename(folder, old, new, keep):
    for path in folder.glob("model*.safetensors"):
        header, data = read_tensors(path)
        if old in header:
            header[new] = header[old] if keep else header.pop(old)
            return write_tensors(path, header, data)
    sys.exit(f"no tensor is named {old}")


def place_head(folder, place):
    path = folder / "model.safetensors.index.json"
    index = json.loads(path.read_text())
    index["weight_map"]["lm_head.weight"] = place
    path.write_text(json.dumps(index))


def main(source, copy, edits):
    changes = {"$drop": []}
    for key, equals, value in (edit.partition("=") for edit in edits):
        if ":" in key:
            continue
        if equals:
            changes[key] = json.loads(value)
        else:
            changes["$drop"].append(key)
    copy_with(source, copy, changes)
    for kind, _, rest in (edit.partition(":") for edit in edits):
        if kind in ("rename", "copy"):
            rename(copy, *rest.split("="), keep=kind == "copy")
        elif kind == "place":
            place_head(copy, json.loads(rest))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
