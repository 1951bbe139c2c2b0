"""general.py SEED COUNT TYPE [OPTION...]: random `stablehlo.convolution`s against the definition.

Each runs whole, and with two dimensions of each operand split unevenly.
"""

import itertools
import math
import random
import sys

from training import Model, flat

draw = random.Random(int(sys.argv[1]))
ELEMENT, OPTIONS = sys.argv[3], sys.argv[4:]


def integers(shape):
    return [integers(shape[1:]) for _ in range(shape[0])] if shape else draw.randint(-3, 3)


class Tensor:
    """`sizes` are the batch or the output features, the features, and the spatial sizes."""

    def __init__(self, sizes, names):
        self.order = draw.sample(range(len(sizes)), len(sizes))
        self.shape = [sizes[role] for role in self.order]
        names = [*names, *range(len(sizes) - 2)]
        self.numbers = "[" + ", ".join(str(names[role]) for role in self.order) + "]"

    def type(self, element):
        return "tensor<" + "".join(f"{size}x" for size in self.shape) + element + ">"

    def place(self, *index):
        at = 0
        for role, size in zip(self.order, self.shape, strict=True):
            at = at * size + index[role]
        return at


class Window:
    def __init__(self, longest):
        self.count = 0
        while self.count < 1:
            self.rows, self.taps = draw.randint(1, longest), draw.randint(1, 4)
            self.stride, self.spread, self.dilation = draw.choices([1, 2, 3], [3, 2, 1], k=3)
            self.pad = [draw.randint(-2, 4), draw.randint(-2, 4)]
            self.reverse = draw.random() < 0.3
            padded = (self.rows - 1) * self.spread + 1 + sum(self.pad)
            self.count = (padded - (self.taps - 1) * self.dilation - 1) // self.stride + 1

    def terms(self):
        for position, tap in itertools.product(range(self.count), range(self.taps)):
            at = position * self.stride + tap * self.dilation - self.pad[0]
            if at % self.spread == 0 and 0 <= at // self.spread < self.rows:
                yield at // self.spread, self.taps - 1 - tap if self.reverse else tap, position


class Convolution:
    def __init__(self):
        rank = draw.choices(range(5), [1, 8, 8, 2, 1])[0]
        self.windows = [Window(13 if rank < 3 else 3) for _ in range(rank)]
        self.batch, self.channels, self.features, self.groups = draw.choices([1, 2, 3], k=4)
        self.by_batch = draw.random() < 0.3
        self.counts = (1, self.groups) if self.by_batch else (self.groups, 1)
        rows, taps, counts = ([getattr(w, n) for w in self.windows] for n in SIZES)
        self.x = Tensor([self.batch * self.counts[1], self.channels * self.counts[0], *rows], "bf")
        self.k = Tensor([self.features * self.groups, self.channels, *taps], "oi")
        self.y = Tensor([self.batch, self.features * self.groups, *counts], "bf")

    def text(self, name):
        def each(field):
            return str([getattr(window, field) for window in self.windows]).lower()

        x, k, y = (tensor.type(ELEMENT) for tensor in (self.x, self.k, self.y))
        window = f"""stride = {each("stride")}, pad = {each("pad")}, reverse = {each("reverse")},
            lhs_dilate = {each("spread")}, rhs_dilate = {each("dilation")}"""
        return f"""%a{name} = stablehlo.convert %x{name} : ({self.x.type("i64")}) -> {x}
          %b{name} = stablehlo.convert %k{name} : ({self.k.type("i64")}) -> {k}
          %y{name} = stablehlo.convolution(%a{name}, %b{name})
            dim_numbers = {self.x.numbers}x{self.k.numbers}->{self.y.numbers},
            window = {{{window if self.windows else ""}}}
            {{feature_group_count = {self.counts[0]} : i64,
              batch_group_count = {self.counts[1]} : i64}} : ({x}, {k}) -> {y}
        """

    def answer(self, x, k):
        y = [0] * math.prod(self.y.shape)
        sizes = (self.batch, self.groups, self.channels, self.features)
        for terms in itertools.product(*(window.terms() for window in self.windows)):
            rows, taps, positions = zip(*terms, strict=True) if terms else ((), (), ())
            for n, g, c, f in itertools.product(*map(range, sizes)):
                lhs = (g * self.batch + n, c) if self.by_batch else (n, g * self.channels + c)
                feature = g * self.features + f
                term = x[self.x.place(*lhs, *rows)] * k[self.k.place(feature, c, *taps)]
                y[self.y.place(n, feature, *positions)] += term
        return y


SIZES = ("rows", "taps", "count")
cases = [Convolution() for _ in range(int(sys.argv[2]))]
operands = {f"{n}{i}": getattr(case, n) for i, case in enumerate(cases) for n in "xk"}
given = {name: integers(tensor.shape) for name, tensor in operands.items()}
arguments = [f'%{n}: {t.type("i64")} {{kerf.input = "{n}"}}' for n, t in operands.items()]
types = ", ".join(case.y.type(ELEMENT) for case in cases)
model = Model(
    f"""func.func @main({", ".join(arguments)}) -> ({types}) {{
      {"".join(case.text(i) for i, case in enumerate(cases))}
      return {", ".join(f"%y{i}" for i in range(len(cases)))} : {types}
    }}""",
    given,
)


def split(tensor):
    layout = [None] * len(tensor.shape)
    for axis, dim in zip("uv", draw.sample(range(len(layout)), 2), strict=True):
        layout[dim] = axis
    return layout


answers = [case.answer(flat(given[f"x{i}"]), flat(given[f"k{i}"])) for i, case in enumerate(cases)]
for mesh in ([], ["--mesh", "u=3,v=2"]):
    layouts = {name: split(tensor) for name, tensor in operands.items()} if mesh else {}
    model.call("run", "--inputs", "given", "--outputs", "out", *mesh, *OPTIONS, layouts=layouts)
    found = model.read("out")
    for i, case in enumerate(cases):
        assert found[f"output_{i}"] == answers[i], f"{mesh} {layouts.get(f'x{i}')} {case.text(i)}"
