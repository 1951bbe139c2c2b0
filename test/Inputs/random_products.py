"""random_products.py FOLDER FIRST_SEED COUNT [OPTION...]

Random programs of products that share operands, biases and sums must give what plain Python does,
however they are joined. The numbers are small integers, so the results are exact. The files of a
case that fails stay in FOLDER.
"""

import random
import subprocess
import sys
from pathlib import Path

import tensors


class Program:
    """Each value is a name and its rows."""

    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.arguments, self.lines, self.given, self.weights = [], [], {}, []
        self.rows = self.draw.choice([1, 3, 8])
        self.values = [self.argument(self.matrix(self.rows, self.width()), "input")]
        self.results = []
        for _ in range(self.draw.randint(2, 4)):
            self.draw.choice([self.add_siblings, self.add_sum])()
        self.results += self.values[-2:]

    def width(self):
        return self.draw.choice([8, 8, 8, 16, 3])

    def matrix(self, rows, columns):
        return [[float(self.draw.randint(-1, 1)) for _ in range(columns)] for _ in range(rows)]

    @staticmethod
    def type_of(rows, element="f32"):
        return f"tensor<{len(rows)}x{len(rows[0])}x{element}>"

    def argument(self, rows, role, own_type=None):
        name = f"a{len(self.arguments)}"
        self.given[name] = rows
        self.arguments.append(
            f'%{name}: {own_type or self.type_of(rows)} {{kerf.{role} = "{name}"}}'
        )
        return f"%{name}", rows

    def emit(self, text, rows, operand_types=None):
        name, result = f"%{len(self.lines)}", self.type_of(rows)
        signature = f"({operand_types}) -> {result}" if operand_types else result
        self.lines.append(f"{name} = kerf.{text} : {signature}")
        return name, rows

    def apply(self, function, compute, *operands):
        lines = zip(*(rows for _, rows in operands), strict=True)
        rows = [[compute(*each) for each in zip(*line, strict=True)] for line in lines]
        return self.emit(f"elementwise {function} {', '.join(x for x, _ in operands)}", rows)

    def add(self, *operands):
        return self.apply("add", lambda a, b: a + b, *self.draw.sample(operands, 2))

    def weight(self, shape, casts):
        known = [w for w in self.weights if (len(w[1]), len(w[1][0])) == shape]
        if known and self.draw.random() < 0.2:
            return self.draw.choice(known)
        rows = self.matrix(*shape)
        stored = self.type_of(rows, "f64" if casts else "f32")
        weight = self.argument(rows, "param", stored)
        if casts:
            weight = self.emit(f"elementwise cast {weight[0]}", rows, stored)
        self.weights.append(weight)
        return weight

    def product(self, x, width, by_rows, casts):
        shape = (width, len(x[1][0]))
        w = self.weight(shape if by_rows else shape[::-1], casts)
        columns = w[1] if by_rows else list(zip(*w[1], strict=True))
        rows = [[sum(a * b for a, b in zip(r, c, strict=True)) for c in columns] for r in x[1]]
        text = f'einsum "nd,{"fd" if by_rows else "df"}->nf" {x[0]}, {w[0]}'
        return self.emit(text, rows, f"{self.type_of(x[1])}, {self.type_of(w[1])}")

    def biased(self, x):
        row = self.matrix(1, len(x[1][0]))[0]
        vector = f"tensor<{len(row)}xf32>"
        name, _ = self.argument(row, "param", vector)
        return self.add(x, self.emit(f"broadcast {name} dims [1]", [row] * self.rows, vector))

    def style(self):
        return self.draw.random() < 0.6, self.draw.random() < 0.4

    def add_siblings(self):
        x, style, has_bias = self.draw.choice(self.values), self.style(), self.draw.random() < 0.5
        for _ in range(self.draw.randint(1, 3)):
            y = self.product(x, self.width(), *style)
            y = self.biased(y) if has_bias else y
            if len(y[1][0]) == len(x[1][0]) and self.draw.random() < 0.3:
                y = self.add(x, y)
            self.values.append(y)
            if self.draw.random() < 0.2:
                self.results.append(y)

    def add_sum(self):
        """A term's operand is often computed from the one before it."""
        width, style, total = self.width(), self.style(), None
        for _ in range(self.draw.randint(2, 4)):
            x = self.values[-1] if self.draw.random() < 0.4 else self.draw.choice(self.values)
            if self.draw.random() < 0.9:
                x = self.apply(*self.draw.choice([("neg", lambda a: -a), ("abs", abs)]), x)
                self.values.append(x)
            term = self.product(x, width, *style)
            total = self.add(total, term) if total else term
        self.values.append(self.biased(total) if self.draw.random() < 0.3 else total)

    def text(self):
        names = ", ".join(name for name, _ in self.results)
        types = ", ".join(self.type_of(rows) for _, rows in self.results)
        lines = [f"func.func @main({', '.join(self.arguments)}) -> ({types}) {{", *self.lines]
        return "\n  ".join([*lines, f"return {names} : {types}"]) + "\n}\n"


def passes(folder, seed, options):
    program = Program(seed)
    model, given, outputs = (folder / f"{seed}.{end}" for end in ("mlir", "in", "out"))
    model.write_text(program.text())
    tensors.save(given, program.given)
    files = ["--inputs", given, "--weights", given, "--outputs", outputs]
    command = ["kerf", "run", model, *files, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stderr)
        return False
    found = tensors.read(outputs)
    for index, (_, rows) in enumerate(program.results):
        if list(found[f"output_{index}"][1]) != [number for row in rows for number in row]:
            return False
    for path in (model, given, outputs):
        path.unlink()
    return True


def main(folder, first, count, *options):
    Path(folder).mkdir(parents=True, exist_ok=True)
    seeds = range(int(first), int(first) + int(count))
    failed = [seed for seed in seeds if not passes(Path(folder), seed, options)]
    sys.exit(f"wrong for the seeds {failed}; see {folder}" if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
