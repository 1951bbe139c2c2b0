"""nanotron_layout.py join STEP FILE | show STEP | llama FOLDER OUT TP KEY=JSON...

A second reader and writer of Nanotron's layout, which shares nothing with kerf's.

join   puts the weights in a step's folder together, and fails unless it has each element once
show   prints each file with its shape and its metadata
llama  saves a Hugging Face Llama as Nanotron's Llama, with those changes to its config
"""

import itertools
import json
import math
import re
import struct
import sys
from pathlib import Path

import tensors


def metadata_of(path):
    data = path.read_bytes()
    return json.loads(data[8 : 8 + struct.unpack_from("<Q", data)[0]]).get("__metadata__", {})


def write(path, contents, metadata=None):
    """`contents` has a shape and flat values for each name."""
    header, body = {"__metadata__": metadata or {}}, b""
    for name, (shape, values) in contents.items():
        span = [len(body), len(body) + 4 * len(values)]
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": span}
        body += struct.pack(f"<{len(values)}f", *values)
    text = json.dumps(header).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)


def places(slices, shape):
    """The flat indices of a box."""
    bounds = [[None if n == "None" else int(n) for n in s.split(",")] for s in slices.split("|")]
    ranges = [range(size)[slice(*bound)] for size, bound in zip(shape, bounds, strict=True)]
    strides = [math.prod(shape[d + 1 :]) for d in range(len(shape))]
    return [
        sum(map(math.prod, zip(index, strides, strict=True)))
        for index in itertools.product(*ranges)
    ]


def join(step, out):
    weights = {}
    for path in (step / "model").rglob("*.safetensors"):
        leaf = re.fullmatch(r"model_(.*?)(_pp-rank-.*)?", path.stem)[1]
        name = ".".join([*path.parent.relative_to(step / "model").parts, leaf])
        shape, values = tensors.read(path)["data"]
        if not (metadata := metadata_of(path)):
            assert name not in weights, name
            weights[name] = shape, values
            continue
        whole = [int(size) for size in re.findall(r"\d+", metadata["unsharded_shape"])]
        joined = weights.setdefault(name, (whole, [None] * math.prod(whole)))[1]
        for pair in metadata["local_global_slices_pairs"].split(";"):
            local, global_ = pair.split("#")
            for source, target in zip(places(local, shape), places(global_, whole), strict=True):
                assert joined[target] is None, path
                joined[target], values[source] = values[source], None
        assert set(values) == {None}, f"{path} is empty or padded"
    write(out, weights)


def show(step):
    for path in sorted((step / "model").rglob("*.safetensors")):
        fields = [value for _, value in sorted(metadata_of(path).items())]
        print(path.relative_to(step / "model"), tensors.read(path)["data"][0], *fields)


def save_split(stem, chunks, tp, dim):
    """Each rank gets its part of each matrix in `chunks`, one after the other along `dim`."""
    if dim == 1:
        chunks = [list(zip(*chunk, strict=True)) for chunk in chunks]
    for rank in range(tp):
        rows, pairs, offset = [], [], 0
        for chunk in chunks:
            count = len(chunk) // tp
            boxes = [[f"{at},{at + count},None"] for at in (len(rows), offset + rank * count)]
            for box in boxes:
                box.insert(1 - dim, "None,None,None")
            pairs.append("#".join(map("|".join, boxes)))
            rows += chunk[rank * count : (rank + 1) * count]
            offset += len(chunk)
        whole = (offset, len(rows[0]))
        if dim == 1:
            rows, whole = list(zip(*rows, strict=True)), whole[::-1]
        write(
            stem / f"model_weight_pp-rank-0-of-1_tp-rank-{rank}-of-{tp}.safetensors",
            {"data": ([len(rows), len(rows[0])], [value for row in rows for value in row])},
            {
                "version": "1.2",
                "unsharded_shape": str(whole),
                "local_global_slices_pairs": ";".join(pairs),
            },
        )


def llama(folder, out, tp, changes):
    config = json.loads((folder / "config.json").read_text())
    del config["model_type"], config["dtype"]
    config |= {"is_llama_config": True, "rope_scaling": None}
    config |= {key: json.loads(value) for key, value in (c.split("=") for c in changes)}
    weights = tensors.read(folder / "model.safetensors")
    root = out / "5/model/model"

    def matrix(name):
        (_, width), values = weights[name + ".weight"]
        return [values[at : at + width] for at in range(0, len(values), width)]

    def rotary(name):
        """Nanotron may turn neighbours, where transformers turns rows half a head apart."""
        rows, half = matrix(name), config["hidden_size"] // config["num_attention_heads"] // 2
        if not config.get("rope_interleaved", True):
            return rows
        heads = range(0, len(rows), 2 * half)
        return [rows[head + i + side] for head in heads for i in range(half) for side in (0, half)]

    def save_norm(stem, name):
        write(stem / "model_weight.safetensors", {"data": weights[name + ".weight"]})

    embedding = root / "token_position_embeddings/pp_block/token_embedding"
    save_split(embedding, [matrix("model.embed_tokens")], tp, 0)
    save_norm(root / "final_layer_norm/pp_block", "model.norm")
    if "lm_head.weight" in weights:
        save_split(root / "lm_head/pp_block", [matrix("lm_head")], tp, 0)
    for layer in range(config["num_hidden_layers"]):
        block, name = root / f"decoder/{layer}/pp_block", f"model.layers.{layer}."
        query, key, value, output = (f"{name}self_attn.{letter}_proj" for letter in "qkvo")
        gate, up, down = (matrix(f"{name}mlp.{part}_proj") for part in ("gate", "up", "down"))
        save_split(block / "attn/qkv_proj", [rotary(query), rotary(key), matrix(value)], tp, 0)
        save_split(block / "attn/o_proj", [matrix(output)], tp, 1)
        save_split(block / "mlp/gate_up_proj", [gate, up], tp, 0)
        save_split(block / "mlp/down_proj", [down], tp, 1)
        for norm in ("input_layernorm", "post_attention_layernorm"):
            save_norm(block / norm, name + norm)
    (out / "5/model_config.json").write_text(json.dumps(config))
    (out / "latest.txt").write_text("5")


if __name__ == "__main__":
    command, first, *rest = sys.argv[1:]
    if command == "join":
        join(Path(first), Path(rest[0]))
    elif command == "show":
        show(Path(first))
    else:
        llama(Path(first), Path(rest[0]), int(rest[1]), rest[2:])
