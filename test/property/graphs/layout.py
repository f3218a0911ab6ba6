"""Ops that only move elements."""

import itertools
import math

import numpy as np
from graphs.builder import Builder
from graphs.numbers import require
from graphs.scalars import Block
from graphs.text import listed


class LayoutOps(Builder):
    def op_pad(self):
        x = self.pick(range(1, 6))
        low, high = ([self.rng.choice([0, 0, 1, 2, 3]) for _ in x.shape] for _ in range(2))
        fill, widths = self.scalar(x.type), list(zip(low, high, strict=True))
        out = self.result(
            x.type,
            (np.pad(x.val, widths, constant_values=fill.val), np.pad(x.err, widths)),
            x.dynamic,
        )
        indices = listed(f"{self.fresh('i')}: index" for _ in x.shape)
        body = f"{{\n^bb0({indices}):\n  tensor.yield {fill.name} : {x.type}\n}}"
        self.finish(
            [out], f"tensor.pad {x.name} low{low} high{high} {body} : {x.mlir} to {out.mlir}"
        )

    def op_concat(self):
        x = self.pick(range(1, 6))
        axis, parts = self.rng.randrange(x.rank), [x]
        for _ in range(self.rng.randint(1, 2)):
            shape = [
                self.size() if i == axis and self.chance(0.4) else n for i, n in enumerate(x.shape)
            ]
            parts.insert(self.rng.randint(0, len(parts)), self.shaped(shape, x.type))
        dynamic = [(any if i == axis else all)(p.dynamic[i] for p in parts) for i in range(x.rank)]
        number = (
            np.concatenate([p.val for p in parts], axis),
            np.concatenate([p.err for p in parts], axis),
        )
        out = self.result(x.type, number, dynamic)
        names, types = listed(p.name for p in parts), listed(p.mlir for p in parts)
        self.finish([out], f"tensor.concat dim({axis}) {names} : ({types}) -> {out.mlir}")

    def placed(self, whole, sizes):
        """Slices of these sizes that fit a shape, and their offsets and strides."""
        slices = []
        for n, size in zip(whole, sizes, strict=True):
            stride = self.rng.choice([s for s in (1, 1, 1, 2, 3) if (size - 1) * s < n])
            offset = self.rng.randint(0, n - 1 - max(size - 1, 0) * stride)
            slices.append(slice(offset, offset + size * stride, stride))
        return tuple(slices), [s.start for s in slices], [s.step for s in slices]

    def part(self, x):
        require(x.val.size)
        return [n if self.chance(0.4) else self.rng.randint(1, n) for n in x.shape]

    def op_extract_slice(self):
        x = self.pick(range(1, 6))
        sizes = self.part(x)
        slices, offsets, strides = self.placed(x.shape, sizes)
        extents = [
            self.derived(e, n, f"s0 - {e[0] - n}")
            for e, n in zip(self.extents(x), sizes, strict=True)
        ]
        drop = self.chance(0.5)
        kept = [e for e in extents if not (drop and e == (1, None))]
        number = x.moved(lambda a: a[slices].reshape([n for n, _ in kept]))
        out = self.result(x.type, number, (bool(s) for _, s in kept))
        sizes = listed(s or n for n, s in extents)
        self.finish(
            [out],
            f"tensor.extract_slice {x.name}{offsets} [{sizes}] {strides} : {x.mlir} to {out.mlir}",
        )

    def op_insert_slice(self):
        x = self.pick(range(1, 6))
        require(x.val.size)
        fitting = [v for v in self.values if (v.rank, v.type) == (x.rank, x.type) and v.val.size]
        if self.chance(0.4):
            source, whole = (
                x,
                self.shaped([n + self.rng.choice([0, 1, n]) for n in x.shape], x.type),
            )
        elif self.chance(0.5):
            fitting = [
                v for v in fitting if all(a <= b for a, b in zip(v.shape, x.shape, strict=True))
            ]
            source, whole = self.use(self.rng.choice(fitting)), x
        else:
            source, whole = self.shaped(self.part(x), x.type), x
        slices, offsets, strides = self.placed(whole.shape, source.shape)
        val, err = whole.moved(np.array)
        val[slices], err[slices] = source.val, source.err
        sizes = listed(s or n for n, s in self.extents(source))
        text = f"tensor.insert_slice {source.name} into {whole.name}{offsets} [{sizes}] {strides}"
        self.finish_like(whole, (val, err), f"{text} : {source.mlir} into {whole.mlir}")

    def op_expand(self):
        x = self.pick(range(1, 5))
        axis, extents = self.rng.randrange(x.rank), self.extents(x)
        n = x.shape[axis]
        factor = self.rng.choice([f for f in range(1, max(n, 1) + 1) if n % f == 0])
        pair = [self.derived(extents[axis], n // factor, f"s0 floordiv {factor}"), (factor, None)]
        extents[axis : axis + 1] = self.rng.sample(pair, 2)
        out = self.result(
            x.type,
            x.moved(lambda a: a.reshape([n for n, _ in extents])),
            (bool(s) for _, s in extents),
        )
        groups = [[i, i + 1] if i == axis else [i + (i > axis)] for i in range(x.rank)]
        sizes = listed(s or n for n, s in extents)
        self.finish(
            [out],
            f"tensor.expand_shape {x.name} {groups} output_shape [{sizes}]"
            f" : {x.mlir} into {out.mlir}",
        )

    def op_collapse(self):
        x = self.pick(range(2, 6))
        cuts = [
            0,
            *sorted(self.rng.sample(range(1, x.rank), self.rng.randint(0, x.rank - 2))),
            x.rank,
        ]
        groups = [list(range(a, b)) for a, b in itertools.pairwise(cuts)]
        number = x.moved(lambda a: a.reshape([math.prod(x.shape[i] for i in g) for g in groups]))
        out = self.result(x.type, number, (any(x.dynamic[i] for i in g) for g in groups))
        self.finish([out], f"tensor.collapse_shape {x.name} {groups} : {x.mlir} into {out.mlir}")

    def op_gather(self):
        table = self.pick(range(1, 4))
        require(table.val.size)
        axis, extents, block = self.rng.randrange(table.rank), self.extents(table), Block(self)
        fitting = [v for v in self.values if v.type in ("i8", "i32", "i64") and v.rank <= 2]
        keys = (
            self.rng.choice(fitting)
            if fitting and self.chance(0.6)
            else self.new([self.size()], "i32")
        )
        out = self.destination(
            extents[:axis] + self.extents(self.use(keys)) + extents[axis + 1 :], table.type
        )
        every, key_loops = list(range(out.rank)), list(range(axis, axis + keys.rank))
        arguments = [self.element(keys, key_loops, out.rank), self.element(out, every, out.rank)]
        key = arguments[0]
        if key.type != "i64":
            key = block.emit(f"arith.extsi {key.name} : {key.type} to i64", "i64", key.val)
        key = block.binary("arith.andi", key, block.constant("i64", 4095))
        key = block.emit(
            f"arith.remui {key.name}, {block.constant('i64', table.shape[axis]).name} : i64",
            "i64",
            0,
        )
        indices = [
            block.emit(f"linalg.index {i} : index", "index", 0) for i in every if i not in key_loops
        ]
        indices.insert(axis, block.emit(f"arith.index_cast {key.name} : i64 to index", "index", 0))
        y = block.emit(
            f"tensor.extract {table.name}[{listed(i.name for i in indices)}] : {table.mlir}",
            table.type,
            0,
        )
        number = table.moved(lambda a: a.take((keys.val & 4095) % table.shape[axis], axis))
        self.generic(
            out.rank, [], [(keys, key_loops)], [(out, every)], arguments, block, [y], [number]
        )

    def op_cast(self):
        x = self.pick(range(1, 6))
        out = self.result(
            x.type, (x.val, x.err), (self.chance(self.dynamic_share / 2) for _ in x.shape)
        )
        self.finish([out], f"tensor.cast {x.name} : {x.mlir} to {out.mlir}")
