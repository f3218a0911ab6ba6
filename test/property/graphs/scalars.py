"""The bodies of generics. Only exact values are compared, or cast to integers."""

import numpy as np
from graphs.numbers import (
    BITWISE,
    BY_CONSTANT,
    FLOAT_BINARY,
    FLOAT_UNARY,
    FLOATS,
    INTEGER_BINARY,
    INTEGERS,
    Value,
    binary,
    require,
    rounded,
    unary,
    unsigned,
    wrap,
)
from graphs.text import literal


class Block:
    """Scalar ops, and their values at every point of the enclosing loops."""

    def __init__(self, graph):
        self.graph, self.rng, self.lines = graph, graph.rng, []

    def emit(self, text, type, val, err=0.0):
        name = self.graph.fresh("s")
        self.lines.append(f"{name} = {text}")
        return Value(name, type, np.asarray(val), np.broadcast_to(err, np.shape(val)))

    def constant(self, type, number=None):
        number = self.graph.numbers((), type, special=False) if number is None else number
        suffix = "" if type == "i1" else f" : {type}"
        val = np.asarray(number, np.float64 if type in FLOATS else np.int64)
        return self.emit(f"arith.constant {literal(number, type)}{suffix}", type, val)

    def index(self, loop, extents, type="i32"):
        shape = [n if i == loop else 1 for i, n in enumerate(extents)]
        index = self.emit(
            f"linalg.index {loop} : index", "index", np.arange(extents[loop]).reshape(shape)
        )
        return self.emit(f"arith.index_cast {index.name} : index to {type}", type, index.val)

    def binary(self, op, a, b):
        return self.emit(f"{op} {a.name}, {b.name} : {a.type}", a.type, *binary(op, a, b))

    def compare(self, a, b):
        require(a.exact and b.exact)
        x, y = a.val, b.val
        if a.type in FLOATS:
            op, tests = (
                "cmpf",
                {"ogt": x > y, "ole": x <= y, "oeq": x == y, "une": x != y, "ult": ~(x >= y)},
            )
        else:
            op, tests = (
                "cmpi",
                {"eq": x == y, "ne": x != y, "ult": unsigned(x, a.type) < unsigned(y, a.type)},
            )
            tests |= {} if a.type == "i1" else {"slt": x < y, "sge": x >= y}
        test = self.rng.choice(list(tests))
        return self.emit(
            f"arith.{op} {test}, {a.name}, {b.name} : {a.type}", "i1", wrap(tests[test], "i1")
        )

    def select(self, c, a, b):
        text = f"arith.select {c.name}, {a.name}, {b.name} : {a.type}"
        return self.emit(text, a.type, np.where(c.val, a.val, b.val), np.where(c.val, a.err, b.err))

    def cast(self, x, type):
        def convert(op, *number):
            return self.emit(f"arith.{op} {x.name} : {x.type} to {type}", type, *number)

        if x.type == type:
            return x
        if type == "i1":
            return self.compare(x, self.constant(x.type))
        if {x.type, type} == {"f16", "bf16"}:
            return self.cast(self.cast(x, "f32"), type)
        if x.type in FLOATS and type in FLOATS:
            return convert(
                "extf" if FLOATS[type] > FLOATS[x.type] else "truncf", *rounded(x.val, x.err, type)
            )
        if x.type in FLOATS:
            require(x.exact and (abs(x.val) < 2.0 ** (INTEGERS[type] - 1)).all())
            return convert("fptosi", np.trunc(x.val).astype(np.int64))
        signed = x.type != "i1" and self.rng.random() < 0.8
        val = x.val if signed else unsigned(x.val, x.type)
        if type in FLOATS:
            return convert(
                "sitofp" if signed else "uitofp", *rounded(val.astype(np.float64), x.err, type)
            )
        widen = "extsi" if signed else "extui"
        return convert(widen if INTEGERS[type] > INTEGERS[x.type] else "trunci", wrap(val, type))

    def combine(self, a, b):
        b = self.cast(b, a.type)
        if self.rng.random() < 0.15:
            return self.select(self.compare(a, self.constant(a.type)), a, b)
        if a.type in FLOATS:
            ops = list(FLOAT_BINARY) + ["arith.addf", "arith.subf", "arith.mulf"] * 2
        else:
            ops = BITWISE if a.type == "i1" else list(INTEGER_BINARY) + ["arith.addi"] * 3
        return self.binary(self.rng.choice(ops), a, b)

    def vary(self, x):
        draw = self.rng.random()
        if draw < 0.3:
            return self.cast(x, self.graph.type())
        if draw < 0.6 or x.type == "i1":
            return self.combine(x, self.constant(x.type))
        if x.type in FLOATS:
            op = self.rng.choice(list(FLOAT_UNARY))
            return self.emit(f"{op} {x.name} : {x.type}", x.type, *unary(op, x))
        op, c = self.rng.choice(list(BY_CONSTANT)), self.rng.randint(1, 7)
        text = f"{op} {x.name}, {self.constant(x.type, c).name} : {x.type}"
        return self.emit(text, x.type, wrap(BY_CONSTANT[op](x.val, c, x.type), x.type))

    def expression(self, leaves):
        x = leaves[0]
        for leaf in leaves[1:]:
            x = self.combine(x, leaf) if self.rng.random() < 0.8 else self.combine(leaf, x)
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            x = self.vary(x)
        return x
