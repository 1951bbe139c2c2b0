"""Runs a module of upstream dialects with LLVM's own tools, and nothing of kerf's.

The module is compiled once, and each rank is a thread. Arguments, results and `shard` ops become
calls to `Program.host`, which does to the ranks' buffers what the shard dialect's manual says.
"""

import ctypes
import itertools
import json
import math
import re
import shutil
import struct
import subprocess
import threading
from collections import namedtuple
from pathlib import Path

CODES = {"f32": "f", "f64": "d", "f16": "e", "i64": "q", "i32": "i", "i8": "b", "i1": "B"}
PIPELINE = """--convert-elementwise-to-linalg --one-shot-bufferize=copy-before-write
    --convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf
    --arith-expand=include-bf16 --convert-math-to-llvm --convert-math-to-libm --convert-to-llvm
    --reconcile-unrealized-casts""".split()
HOST = """llvm.mlir.global external @callback(0 : i64) : i64
func.func private @host(%id: i64, %in: index, %out: index) -> i64 {
  %global = llvm.mlir.addressof @callback : !llvm.ptr
  %function = llvm.load %global : !llvm.ptr -> !llvm.ptr
  %from = arith.index_cast %in : index to i64
  %to = arith.index_cast %out : index to i64
  %answer = llvm.call %function(%id, %from, %to) : !llvm.ptr, (i64, i64, i64) -> i64
  return %answer : i64
}
"""
# No pass lowers linalg.softmax.
SOFTMAX = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %ops = transform.structured.match ops{["linalg.softmax"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.structured.decompose_interface %ops : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
"""
Callback = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)


class Type(namedtuple("Type", "shape element")):
    @staticmethod
    def parse(text):
        *sizes, element = re.search(r"tensor<(.*?)>", text)[1].split("x")
        return Type([int(size) for size in sizes], element)

    def __str__(self):
        return "<" + "x".join([*map(str, self.shape), self.element]) + ">"

    def load(self, address):
        count = math.prod(self.shape)
        if self.element == "bf16":
            halves = struct.unpack(f"{count}H", ctypes.string_at(address, 2 * count))
            return struct.unpack(f"{count}f", struct.pack(f"{count}I", *(h << 16 for h in halves)))
        form = f"{count}{CODES[self.element]}"
        return struct.unpack(form, ctypes.string_at(address, struct.calcsize(form)))

    def store(self, address, values):
        if self.element[0] == "i" and self.element != "i1":
            half = 2 ** (int(self.element[1:]) - 1)
            values = [(value + half) % (2 * half) - half for value in values]
        if self.element == "bf16":
            words = struct.unpack(f"{len(values)}I", struct.pack(f"{len(values)}f", *values))
            data = struct.pack(f"{len(values)}H", *((word + 0x8000) >> 16 for word in words))
        else:
            data = struct.pack(f"{math.prod(self.shape)}{CODES[self.element]}", *values)
        ctypes.memmove(address, data, len(data))


class Tensor:
    """An argument or result of @main."""

    def __init__(self, text, default):
        self.type = Type.parse(text)
        found = re.search(r"\{.*\}", text.replace(" : i64", "").replace(".buffer", ".buffer = 1"))
        keyed = re.sub(r"(?:\w+\.)?(\w+) =", r'"\1":', found[0]) if found else "{}"
        self.attributes = known = json.loads(keyed)
        roles = [r for r in ("input", "param", "output", "state", "setting") if r in known]
        self.name = known[roles[0]] if roles else default
        if "gradient" in known:
            self.name = "gradient/" + known["gradient"]
        self.sizes = known.get("shape", self.type.shape)
        dims = range(len(self.sizes))
        whole = {"shape": self.sizes, "start": [0] * len(dims), "dims": dims}
        self.view = known.get("view", whole | {"steps": [1] * len(dims)})

    def places(self, rank):
        """For each element of the rank's shard, its place in the named tensor, or None."""
        shape = self.view["shape"]
        strides = [math.prod(shape[dim + 1 :]) for dim in range(len(shape))]
        places = [sum(a * b for a, b in zip(self.view["start"], strides, strict=True))]
        layout = self.attributes.get("layout", [[]] * len(self.sizes))
        for dim, (size, axes) in enumerate(zip(self.sizes, layout, strict=True)):
            held = range(size)
            for axis in axes:
                size = -(-size // axis["size"])
                held = held[rank // axis["stride"] % axis["size"] * size :][:size]
            step = self.view["steps"][dim] * strides[self.view["dims"][dim]]
            places = [
                first + held[i] * step if first is not None and i < len(held) else None
                for first in places
                for i in range(size)
            ]
        return places


def split(values, shape, dim, count):
    run = math.prod(shape[dim:]) // count
    runs = [values[at : at + run] for at in range(0, len(values), run)]
    return [list(itertools.chain(*runs[member::count])) for member in range(count)]


def join(parts, shape, dim):
    """`shape` is the result's."""
    run = math.prod(shape[dim:]) // len(parts)
    return [v for at in range(0, len(parts[0]), run) for part in parts for v in part[at : at + run]]


class Collective:
    def __init__(self, kind, text, grids):
        self.kind, self.grid = kind, grids[re.search(r"on @(\w+)", text)[1]]
        self.axes = json.loads(re.search(r"grid_axes = (\[.*?\])", text)[1])
        self.dims = {name: int(dim) for name, dim in re.findall(r"(\w+)_axis = (\d+)", text)}
        self.combine = max if "reduction = max" in re.sub(" +", " ", text) else sum
        self.takes, self.gives = map(Type.parse, text.split(" : ")[-1].split("->"))

    def group(self, rank):
        ranks = [rank]
        for axis in self.axes:
            size, stride = self.grid[axis], math.prod(self.grid[axis + 1 :])
            ranks = [r + (i - r // stride % size) * stride for r in ranks for i in range(size)]
        return ranks

    def result(self, rank, buffers):
        group, shape = self.group(rank), self.takes.shape
        parts, own = [buffers[member] for member in group], group.index(rank)
        if self.kind == "all_gather":
            return join(parts, self.gives.shape, self.dims["gather"])
        if self.kind == "all_to_all":
            parts = [split(part, shape, self.dims["split"], len(group))[own] for part in parts]
            return join(parts, self.gives.shape, self.dims["concat"])
        total = [self.combine(terms) for terms in zip(*parts, strict=True)]
        if self.kind == "reduce_scatter":
            return split(total, shape, self.dims["scatter"], len(group))[own]
        assert self.kind == "all_reduce", self.kind
        return total


def tool(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


class Program:
    numbers = itertools.count()

    def __init__(self, text, scratch):
        self.calls = []
        script = Path(scratch) / "softmax.mlir"
        script.write_text(SOFTMAX)
        preload = f"--transform-preload-library=transform-library-paths={script}"
        self.text = tool("mlir-opt", preload, "--transform-interpreter", text=text)
        sizes = re.findall(r"shard.grid @(\w+)\(shape = (\w+)\)", self.text)
        self.grids = {name: [int(size) for size in shape.split("x")] for name, shape in sizes}
        self.ranks = math.prod(self.grids.get("grid", [1]))
        lowered = tool(
            "mlir-opt", *PIPELINE, text="\n".join(map(self.rewrite, self.text.split("\n")))
        )
        path = self.path = Path(scratch) / f"{next(self.numbers)}.so"
        code = tool("mlir-translate", "--mlir-to-llvmir", text=lowered)
        tool("llc", "-O0", "-relocation-model=pic", "-filetype=obj", "-o", f"{path}.o", text=code)
        tool("ld.lld", "-shared", f"{path}.o", "-o", path)

    def load(self, answer):
        """The compiled library. It calls `answer` with the call's number and two addresses."""
        support = Path(shutil.which("mlir-opt")).resolve().parents[1] / "lib"
        for library in ("libm.so.6", "libgcc_s.so.1", support / "libmlir_c_runner_utils.so"):
            ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
        library = ctypes.CDLL(str(self.path))
        library.answer = Callback(answer)
        address = ctypes.cast(library.answer, ctypes.c_void_p).value
        ctypes.c_void_p.in_dll(library, "callback").value = address
        return library

    def call(self, what, takes=None, gives=None):
        """Code that calls the host. `takes` and `gives` are a value's name and type."""
        n = len(self.calls)
        self.calls.append(what)
        code = f"%id{n} = arith.constant {n} : i64\n"
        for side, value in (("in", takes), ("out", gives)):
            memref = f"memref{value[1]}" if value else "memref<i8>"
            code += f"%{side}{n} = memref.alloc() : {memref}\n"
            code += f"%{side}{n}p = memref.extract_aligned_pointer_as_index %{side}{n}"
            code += f" : {memref} -> index\n"
        if takes:
            code += f"bufferization.materialize_in_destination {takes[0]} in writable %in{n}"
            code += f" : (tensor{takes[1]}, memref{takes[1]}) -> ()\n"
        code += f"%rank{n} = func.call @host(%id{n}, %in{n}p, %out{n}p)"
        code += " : (i64, index, index) -> i64\n"
        if gives:
            code += f"{gives[0]} = bufferization.to_tensor %out{n} restrict"
            code += f" : memref{gives[1]} to tensor{gives[1]}\n"
        return code

    def rewrite(self, line):
        if "func.func @main(" in line:
            takes, gives = (re.split(r"(?=tensor<)", side)[1:] for side in line[:-2].split(") ->"))
            self.arguments = [Tensor(text, f"input_{i}") for i, text in enumerate(takes)]
            self.results = [Tensor(text, f"output_{i}") for i, text in enumerate(gives)]
            reads = (self.call(t, None, (f"%arg{i}", t.type)) for i, t in enumerate(self.arguments))
            return HOST + "func.func @main() {\n" + "".join(reads)
        if line.strip().startswith("return "):
            values = zip(re.findall(r"%[\w#]+", line), self.results, strict=True)
            return "".join(self.call(t, (value, t.type)) for value, t in values) + "return"
        if found := re.match(r"\s*(%\w+) = shard.process_linear_index", line):
            n = len(self.calls)
            return self.call(None) + f"{found[1]} = arith.index_cast %rank{n} : i64 to index"
        if found := re.match(r"\s*(%\w+) = shard.(\w+) (%[\w#]+)(.*)", line):
            op = Collective(found[2], found[4], self.grids)
            return self.call(op, (found[3], op.takes), (found[1], op.gives))
        return "" if "shard.grid " in line else line

    def host(self, rank, what, source, target):
        if isinstance(what, Collective):
            self.buffers[rank] = what.takes.load(source)
            self.barrier.wait()
            what.gives.store(target, what.result(rank, self.buffers))
            self.barrier.wait()
        elif what in self.arguments:
            shape, values = self.given[what.name]
            assert shape == what.view["shape"], what.name
            what.type.store(target, [0 if at is None else values[at] for at in what.places(rank)])
        elif what:
            self.shards.append((what, rank, what.type.load(source)))

    def run(self, given):
        """From and to a dictionary of names, with each tensor's shape and flat values."""
        self.given, self.buffers, self.shards, problems = given, {}, [], []
        self.barrier = threading.Barrier(self.ranks)

        def callback(call, source, target):
            rank = int(threading.current_thread().name)
            try:
                self.host(rank, self.calls[call], source, target)
            except Exception as problem:  # ctypes would print it, and go on.
                problems.append(problem)
                self.barrier.abort()
            return rank

        library = self.load(callback)
        threads = [threading.Thread(target=library.main, name=str(r)) for r in range(self.ranks)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
        if problems:
            raise problems[0]
        return self.assemble()

    def assemble(self):
        results = {}
        for tensor, rank, values in self.shards:
            name = tensor.name
            if "update" in tensor.attributes:
                tensor = self.arguments[tensor.attributes["update"]]
                name = "next/" + tensor.name
            shape = tensor.view["shape"]
            whole = results.setdefault(name, (shape, [None] * math.prod(shape)))[1]
            for at, value in zip(tensor.places(rank), values, strict=True):
                if at is not None:
                    assert whole[at] is None or is_near(whole[at], value, 1e-6), f"{name} differs"
                    whole[at] = value
        return results


def is_near(a, b, tolerance):
    if isinstance(a, int) or not math.isfinite(b):
        return a == b or (a != a and b != b)
    return abs(a - b) <= tolerance * max(1, abs(b))
