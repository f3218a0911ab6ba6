"""What the ops of a random graph share: drawing operands, and recording results."""

import dataclasses
import math
import random

import numpy as np
from graphs.numbers import FLOATS, INTEGERS, Unfit, Value, require, wrap
from graphs.scalars import Block
from graphs.text import affine_map, dims, listed, nested, typed

TYPES = ["f32"] * 8 + ["f16", "bf16", "f64", "i8", "i32"] * 2 + ["i1", "i16", "i64"]
SIZES = [
    1,
    1,
    1,
    2,
    2,
    3,
    3,
    4,
    4,
    5,
    6,
    7,
    8,
    8,
    12,
    13,
    16,
    17,
    31,
    32,
    33,
    64,
    67,
    131,
    257,
    2053,
]
ANY_RANK = range(6)


@dataclasses.dataclass(eq=False)
class Node:
    """The lines that define some tensors, and the tensors that they read."""

    kind: str
    lines: list
    operands: list
    results: list
    # It reads or writes a mutable global, so it keeps its place among others that do.
    has_state: bool = False


class Builder:
    """Each `op_` method of a subclass adds one op, with its text and its NumPy meaning."""

    def __init__(self, seed):
        self.rng, self.np_rng = random.Random(seed), np.random.default_rng(seed)
        self.main_type = self.rng.choice(TYPES)
        self.dynamic_share = self.rng.choice([0, 0, 0, 0, 0.4, 1])
        self.special = self.rng.random() < 0.25
        self.sizes = self.rng.sample(SIZES, 6) + [0] * (self.rng.random() < 0.04)
        self.max_rank, self.max_elements, self.max_steps = 5, 40_000, 1_500_000
        self.count = self.depth = 0
        self.arguments, self.nodes, self.values = [], [], []
        # What stands beside the function, by name, and the value of each mutable global.
        self.symbols, self.state = {}, {}

    def add_ops(self, wanted, weights):
        while wanted:
            wanted -= self.try_op(self.rng.choices(list(weights), weights.values())[0])

    def try_op(self, kind):
        marks = [(items, len(items)) for items in (self.arguments, self.nodes, self.values)]
        symbols, state = dict(self.symbols), dict(self.state)
        self.kind, self.lines, self.operands = kind, [], []
        try:
            getattr(self, "op_" + kind)()
        except Unfit:
            for items, length in marks:
                del items[length:]
            self.symbols, self.state = symbols, state
            return False
        return True

    # Operands

    def fresh(self, prefix):
        self.count += 1
        return f"%{prefix}{self.count}"

    def chance(self, p):
        return self.rng.random() < p

    def type(self):
        return self.main_type if self.chance(0.7) else self.rng.choice(TYPES)

    def size(self):
        return self.rng.choice(self.sizes)

    def numbers(self, shape, type, special=True):
        if type in INTEGERS:
            limit = 128 if self.chance(0.3) else 5
            return wrap(self.np_rng.integers(-limit, limit, shape), type)
        limit, scale = (
            (2, 1) if FLOATS[type][0] < 24 else self.rng.choice([(3, 1), (8, 4), (40, 8)])
        )
        val = np.array(self.np_rng.integers(-limit, limit + 1, shape) / scale)
        if special and self.special and val.size > 3 and self.chance(0.5):
            val.flat[self.np_rng.integers(val.size, size=2)] = self.rng.choices(
                [np.nan, np.inf, -np.inf], k=2
            )
        return val

    def new(self, shape, type, val=None, is_weight=False):
        """An argument, or now and then a constant, which a weight most often is."""
        require(math.prod(shape) <= self.max_elements)
        splat = val is None and self.chance(0.04)
        if val is None:
            val = np.full(shape, self.numbers((), type)) if splat else self.numbers(shape, type)
        value = Value(
            self.fresh("a"), type, np.asarray(val), np.zeros(shape), (False,) * len(shape)
        )
        most, share = (5000, 0.6) if is_weight else (200, 0.15)
        if value.val.size and (splat or (value.val.size <= most and self.chance(share))):
            elements = nested(value.val.flat[0] if splat else value.val, type)
            line = f"{value.name} = arith.constant dense<{elements}> : {value.mlir}"
            self.nodes.append(Node("constant", [line], [], [value]))
        else:
            value.dynamic = tuple(self.chance(self.dynamic_share) for _ in shape)
            self.arguments.append(value)
        self.values.append(value)
        return value

    def use(self, value):
        self.operands.append(value)
        return value

    def pick(self, ranks=ANY_RANK):
        """A tensor of one of these ranks, most often a recent one."""
        if ranks[-1] == 5 and len(ranks) > 1:
            ranks = range(ranks[0], self.max_rank + 1)
        fitting = [v for v in self.values if v.rank in ranks]
        if fitting and self.chance(0.95):
            return self.use(fitting[-1] if self.chance(0.6) else self.rng.choice(fitting))
        rank = self.rng.choice(
            [r for r in ranks for _ in range(4 if r in (2, 3) else 16 if r == 8 else 1)]
        )
        return self.use(self.new([self.size() for _ in range(rank)], self.type()))

    def shaped(self, shape, type, is_weight=False):
        fitting = [v for v in self.values if v.shape == tuple(shape) and v.type == type]
        return self.use(
            self.rng.choice(fitting)
            if fitting and self.chance(0.75)
            else self.new(shape, type, is_weight=is_weight)
        )

    def mapped(self, extents):
        """A tensor that some of these loops can index, and its loops. None is the index 0."""
        for value in self.rng.sample(self.values, len(self.values)) if self.chance(0.7) else []:
            loops = []
            for n in value.shape:
                free = [i for i, (size, _) in enumerate(extents) if size == n and i not in loops]
                if not free and n != 1:
                    break
                loops.append(self.rng.choice(free) if free else None)
            else:
                return self.use(value), loops
        loops = [i for i in self.permutation(len(extents), 0.25) if self.chance(0.7)]
        return self.use(self.new([extents[i][0] for i in loops], self.type())), loops

    def permutation(self, n, p):
        return self.rng.sample(range(n), n) if self.chance(p) else list(range(n))

    # An extent is its size, and the SSA value that holds it if it is dynamic.

    def define(self, text):
        name = self.fresh("t")
        self.lines.append(f"{name} = {text}")
        return name

    def extents(self, value):
        def dim(i):
            position = self.define(f"arith.constant {i} : index")
            return self.define(f"tensor.dim {value.name}, {position} : {value.mlir}")

        return [(n, dim(i) if value.dynamic[i] else None) for i, n in enumerate(value.shape)]

    def derived(self, extent, size, formula):
        return size, extent[1] and self.define(
            f"affine.apply affine_map<()[s0] -> ({formula})>()[{extent[1]}]"
        )

    def empty(self, extents, type):
        shape = [n for n, _ in extents]
        require(math.prod(shape) <= self.max_elements and len(shape) <= self.max_rank)
        value = Value(
            "", type, np.zeros(shape), np.zeros(shape), tuple(bool(s) for _, s in extents)
        )
        value.name = self.define(
            f"tensor.empty({listed(s for _, s in extents if s)}) : {value.mlir}"
        )
        return value

    def scalar(self, type, number=None):
        block = Block(self)
        scalar = block.constant(type, number)
        self.lines += block.lines
        return scalar

    def init(self, extents, type, identity=0):
        """What a reduction starts from: its identity, another number, or any tensor."""
        if self.chance(0.3):
            return self.shaped([n for n, _ in extents], type)
        empty, scalar = (
            self.empty(extents, type),
            self.scalar(type, identity if self.chance(0.75) else None),
        )
        name = self.define(
            f"linalg.fill ins({scalar.name} : {type}) outs({typed([empty])}) -> {empty.mlir}"
        )
        return dataclasses.replace(empty, name=name, val=np.full(empty.shape, scalar.val))

    def destination(self, extents, type):
        """The outs of an op that overwrites it: mostly an empty tensor."""
        return (
            self.shaped([n for n, _ in extents], type)
            if self.chance(0.15)
            else self.empty(extents, type)
        )

    # Results

    def result(self, type, number, dynamic):
        val, err = map(np.asarray, number)
        require(
            val.size <= self.max_elements
            and val.ndim <= self.max_rank
            and np.isinf(err).sum() <= val.size / 2
        )
        return Value(self.fresh("v"), type, val, np.broadcast_to(err, val.shape), tuple(dynamic))

    def finish(self, results, text, has_state=False):
        names = f"{listed(r.name for r in results)} = " if results else ""
        lines = self.lines + (names + text).split("\n")
        self.nodes.append(Node(self.kind, lines, self.operands, results, has_state))
        self.values += results

    def finish_like(self, out, number, text):
        self.finish([self.result(out.type, number, out.dynamic)], text)

    def element(self, value, loops, count):
        """A block argument: the operand's elements, with an axis for each loop."""

        def move(x):
            x = x[tuple(0 if i is None else slice(None) for i in loops)]
            kept = [i for i in loops if i is not None]
            return np.expand_dims(
                np.transpose(x, np.argsort(kept)), [i for i in range(count) if i not in kept]
            )

        return Value(self.fresh("b"), value.type, *value.moved(move))

    def generic(self, count, reduced, ins, outs, arguments, block, yields, numbers):
        maps = listed(affine_map(count, dims(loops)) for _, loops in ins + outs)
        kinds = listed('"reduction"' if i in reduced else '"parallel"' for i in range(count))
        text = [
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}",
            f"    ins({typed([v for v, _ in ins])}) outs({typed([v for v, _ in outs])}) {{",
            f"^bb0({listed(f'{a.name}: {a.type}' for a in arguments)}):",
            *("  " + line for line in block.lines),
            f"  linalg.yield {listed(y.name for y in yields)} : {listed(y.type for y in yields)}",
            f"}} -> ({listed(v.mlir for v, _ in outs)})",
        ]
        self.finish(
            [self.result(v.type, n, v.dynamic) for (v, _), n in zip(outs, numbers, strict=True)],
            "\n".join(text),
        )

    def loops_over(self, x, others):
        """Loops over a tensor in some order, more operands for them, and their block arguments."""
        order, own = self.permutation(x.rank, 0.25), self.extents(x)
        extents = [own[order.index(i)] for i in range(x.rank)]
        ins = [(x, order)] + [self.mapped(extents) for _ in range(others)]
        return extents, ins, [self.element(v, loops, x.rank) for v, loops in ins]
