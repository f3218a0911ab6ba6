"""Writes Linalg as front ends do, one small op at a time, and computes it in NumPy's f64."""

import dataclasses

import numpy as np
from graphs.builder import Node
from graphs.numbers import Value, nearest
from graphs.text import affine_map, dims, listed, literal, typed

UNARY = {"math.exp": np.exp, "math.log": np.log, "math.tanh": np.tanh, "arith.negf": np.negative}
UNARY |= {"math.rsqrt": lambda x: x**-0.5}
BINARY = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "divf": np.divide}
BINARY |= {"maximumf": np.maximum, "maxnumf": np.fmax}
BITS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}


class Tracer:
    """Has what a Program needs. An extent is its size, and its SSA value if it is dynamic."""

    def __init__(self, seed):
        self.np_rng = np.random.default_rng(seed)
        self.arguments, self.lines, self.symbols, self.count = [], [], {}, 0

    def finish(self, results, tolerance):
        """The tolerance is relative to the largest finite element of a result."""
        self.nodes = [Node("layer", self.lines, self.arguments, results)]
        self.results = results
        for r in results:
            scale = np.abs(r.val[np.isfinite(r.val)]).max(initial=0)
            r.err = np.full(r.shape, tolerance * max(scale, 1))

    def define(self, text):
        self.count += 1
        self.lines += f"%{self.count} = {text}".split("\n")
        return f"%{self.count}"

    def op(self, text, type, val, dynamic):
        value = Value("", type, np.asarray(val), np.zeros(np.shape(val)), tuple(dynamic))
        return dataclasses.replace(value, name=self.define(text.replace("TYPE", value.mlir)))

    def argument(self, shape, type, dynamic=None, val=None):
        val = nearest(self.np_rng.standard_normal(shape) if val is None else val, type)
        dynamic = tuple(dynamic or [False] * len(shape))
        self.arguments.append(Value(f"%a{len(self.arguments)}", type, val, 0 * val, dynamic))
        return self.arguments[-1]

    def scalar(self, number, type):
        return self.define(f"arith.constant {literal(number, type)} : {type}")

    def extents(self, x):
        def dim(i):
            position = self.define(f"arith.constant {i} : index")
            return self.define(f"tensor.dim {x.name}, {position} : {x.mlir}")

        return [(n, x.dynamic[i] and dim(i)) for i, n in enumerate(x.shape)]

    def empty(self, extents, type):
        text = f"tensor.empty({listed(s for _, s in extents if s)}) : TYPE"
        return self.op(text, type, np.zeros([n for n, _ in extents]), (bool(s) for _, s in extents))

    def fill(self, number, extents, type):
        out, scalar = self.empty(extents, type), self.scalar(number, type)
        text = f"linalg.fill ins({scalar} : {type}) outs({typed([out])}) -> TYPE"
        return self.op(text, type, np.full(out.shape, number), out.dynamic)

    def generic(self, ins, out, loops, count, body, val, reduced=()):
        """In `body`, the inputs are %x0 and so on, the init is %y, and the result is %r."""
        maps = listed(affine_map(count, dims(own)) for own in loops)
        kinds = listed('"reduction"' if i in reduced else '"parallel"' for i in range(count))
        arguments = listed([*(f"%x{i}: {x.type}" for i, x in enumerate(ins)), f"%y: {out.type}"])
        text = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        text += f" ins({typed(ins)}) outs({typed([out])}) {{\n^bb0({arguments}):\n"
        text += "".join(f"  {line}\n" for line in body)
        text += f"  linalg.yield {'%r' if body else '%x0'} : {out.type}\n}} -> TYPE"
        return self.op(text, out.type, val, out.dynamic)

    def map(self, ins, body, val, type=None, extents=None):
        """Broadcasts as NumPy does, to the first input's shape or to `extents`."""
        out = self.empty(extents or self.extents(ins[0]), type or ins[0].type)
        loops = [
            [
                i if n == out.shape[i] and (n != 1 or d == out.dynamic[i]) else None
                for i, (n, d) in enumerate(zip(x.shape, x.dynamic, strict=True), out.rank - x.rank)
            ]
            for x in [*ins, out]
        ]
        return self.generic(ins, out, loops, out.rank, body, np.broadcast_to(val, out.shape))

    def unary(self, name, x):
        return self.map([x], [f"%r = {name} %x0 : {x.type}"], UNARY[name](x.val))

    def binary(self, name, a, b):
        """Either side may be a number."""
        ins = [x for x in (a, b) if isinstance(x, Value)]
        type = ins[0].type
        names = [f"%x{ins.index(x)}" if x in ins else self.scalar(x, type) for x in (a, b)]
        val = BINARY[name](*(x.val if x in ins else nearest(x, type) for x in (a, b)))
        return self.map(ins, [f"%r = arith.{name} {listed(names)} : {type}"], val)

    def convert(self, name, source, type):
        """The line that turns %`source` into %`name`."""
        kind = "extf" if BITS[source[1]] < BITS[type] else "truncf"
        return f"%{name} = arith.{kind} %{source[0]} : {source[1]} to {type}"

    def cast(self, x, type):
        if x.type == type:
            return x
        return self.map([x], [self.convert("r", ("x0", x.type), type)], nearest(x.val, type), type)

    def zero_nans(self, x):
        body = [f"%n = arith.cmpf uno, %x0, %x0 : {x.type}"]
        body.append(f"%r = arith.select %n, {self.scalar(0, x.type)}, %x0 : {x.type}")
        return self.map([x], body, np.where(np.isnan(x.val), 0, x.val))

    def causal(self, x):
        """Masks what lies above the diagonal of the last two dimensions."""
        body = [
            f"%i = linalg.index {x.rank - 2} : index",
            f"%j = linalg.index {x.rank - 1} : index",
        ]
        body.append("%c = arith.cmpi ugt, %j, %i : index")
        body.append(f"%r = arith.select %c, {self.scalar(-np.inf, x.type)}, %x0 : {x.type}")
        return self.map([x], body, np.where(np.tri(*x.shape[-2:], dtype=bool), x.val, -np.inf))

    def reduce(self, name, start, x, axes, style):
        """Keeps the dimensions: by its map, by a reshape, or so with an index that is not used."""
        own, every = self.extents(x), list(range(x.rank))
        val = BINARY[name].reduce(x.val, tuple(axes), keepdims=True, initial=start)
        body = [f"%r = arith.{name} %x0, %y : {x.type}"]
        kept = [i for i in every if i not in axes]
        whole = [(1, False) if i in axes else e for i, e in enumerate(own)]
        if style == "map":
            loops = [every, [None if i in axes else i for i in every]]
            return self.generic(
                [x], self.fill(start, whole, x.type), loops, x.rank, body, val, axes
            )
        out = self.fill(start, [own[i] for i in kept], x.type)
        y = self.generic([x], out, [every, kept], x.rank, body, val.reshape(out.shape), axes)
        if style == "index":
            y = self.add_index(y, x, [own[i] for i in kept], kept, axes[-1])
        groups = [[] for _ in kept]
        for i in every if kept else []:
            groups[max(sum(k <= i for k in kept) - 1, 0)].append(i)
        return self.expand(y, groups, whole)

    def add_index(self, y, x, extents, kept, axis):
        """Gives the reduction that was written last a second result."""
        head, block, step, last, end = self.lines[-5:]
        del self.lines[-5:]
        where = self.fill(0, extents, "i64")
        own = affine_map(x.rank, dims(kept))
        head = head.replace(" = ", ":2 = ", 1).replace(">], iterator", f">, {own}], iterator")
        before, _, after = head.rpartition(" : ")
        self.lines += [
            f"{before}, {where.name} : {after[:-3]}, {where.mlir}) {{",
            block.replace("):", ", %at: i64):"),
            step,
            f"  %i = linalg.index {axis} : index",
            "  %j = arith.index_cast %i : index to i64",
            f"  %c = arith.cmpf ogt, %x0, %y : {x.type}",
            "  %k = arith.select %c, %j, %at : i64",
            last.replace(" : ", ", %k : ") + ", i64",
            end.replace("-> ", "-> (") + f", {where.mlir})",
        ]
        return dataclasses.replace(y, name=y.name + "#0")

    def contract(self, spec, a, b, type, extents):
        """As einsum. `extents` are the result's."""
        left, right, result = spec.replace("->", ",").split(",")
        letters = result + "".join(sorted(set(left) - set(result)))
        loops = [[letters.index(c) for c in word] for word in (left, right, result)]
        body = [self.convert(f"w{i}", (f"x{i}", a.type), type) for i in (0, 1) if a.type != type]
        factors = "%w0, %w1" if body else "%x0, %x1"
        body += [f"%p = arith.mulf {factors} : {type}", f"%r = arith.addf %y, %p : {type}"]
        out, val = self.fill(0, extents, type), np.einsum(spec, a.val, b.val)
        reduced = range(len(result), len(letters))
        return self.generic([a, b], out, loops, len(letters), body, val, reduced)

    def expand(self, x, groups, extents):
        sizes = listed(s or n for n, s in extents)
        text = f"tensor.expand_shape {x.name} {groups} output_shape [{sizes}] : {x.mlir} into TYPE"
        shape, dynamic = [n for n, _ in extents], [bool(s) for _, s in extents]
        return self.op(text, x.type, x.val.reshape(shape), dynamic)

    @staticmethod
    def pair(rank, axis):
        return [[i, i + 1] if i == axis else [i] for i in range(rank) if i != axis + 1]

    def split(self, x, axis, outer, inner):
        extents = self.extents(x)
        extents[axis : axis + 1] = outer, inner
        return self.expand(x, self.pair(x.rank + 1, axis), extents)

    def merge(self, x, axis):
        groups = self.pair(x.rank, axis)
        shape = [np.prod([x.shape[i] for i in group]) for group in groups]
        dynamic = [any(x.dynamic[i] for i in group) for group in groups]
        text = f"tensor.collapse_shape {x.name} {groups} : {x.mlir} into TYPE"
        return self.op(text, x.type, x.val.reshape(shape), dynamic)

    def permute(self, x, *order):
        own = self.extents(x)
        out = self.empty([own[i] for i in order], x.type)
        text = f"linalg.transpose ins({typed([x])}) outs({typed([out])}) permutation = {[*order]}"
        return self.op(text, x.type, x.val.transpose(order), out.dynamic)

    def slice(self, x, start, end):
        """Of the last dimension."""
        sizes = listed([*(s or n for n, s in self.extents(x)[:-1]), end - start])
        place = f"{[0] * (x.rank - 1) + [start]} [{sizes}] {[1] * x.rank}"
        text = f"tensor.extract_slice {x.name}{place} : {x.mlir} to TYPE"
        return self.op(text, x.type, x.val[..., start:end], x.dynamic)

    def concat(self, a, b, axis):
        text = f"tensor.concat dim({axis}) {a.name}, {b.name} : ({a.mlir}, {b.mlir}) -> TYPE"
        return self.op(text, a.type, np.concatenate([a.val, b.val], axis), a.dynamic)
