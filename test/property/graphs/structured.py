"""Linalg ops."""

import math

import numpy as np
from graphs.builder import Builder
from graphs.numbers import (
    FLOAT_BINARY,
    FLOATS,
    INTEGER_BINARY,
    INTEGERS,
    Value,
    accumulate,
    binary,
    require,
    rounded,
    wrap,
)
from graphs.scalars import Block
from graphs.text import affine_map, dims, listed, typed


class StructuredOps(Builder):
    def op_elementwise(self):
        extents, ins, arguments = self.loops_over(self.pick(), self.rng.choice([0, 1, 1, 2]))
        count, shape, block = len(extents), [n for n, _ in extents], Block(self)
        leaves = list(arguments)
        if count and self.chance(0.2):
            leaves.append(block.index(self.rng.randrange(count), shape))
        outs, yields, numbers = [], [], []
        for _ in range(self.rng.choice([1] * 6 + [2])):
            y, loops = block.expression(leaves), self.permutation(count, 0.15)
            out = self.destination([extents[i] for i in loops], y.type)
            arguments.append(self.element(out, loops, count))
            if out in self.values and self.chance(0.7):
                y = block.cast(block.combine(y, arguments[-1]), y.type)
            outs.append((out, loops))
            yields.append(y)
            numbers.append(
                y.moved(lambda x, loops=loops: np.broadcast_to(x, shape).transpose(loops))
            )
        self.generic(count, [], ins, outs, arguments, block, yields, numbers)

    def op_named(self):
        a = self.pick()
        require(a.type != "i1")
        b = self.shaped(a.shape, a.type)
        names = {
            "add": "addf addi",
            "sub": "subf subi",
            "mul": "mulf muli",
            "max": "maximumf maxsi",
        }
        name = self.rng.choice(list(names))
        op = "arith." + names[name].split()[a.type in INTEGERS]
        if a.dynamic == b.dynamic and self.chance(0.3):
            return self.finish_like(a, binary(op, a, b), f"{op} {a.name}, {b.name} : {a.mlir}")
        out = self.destination(self.extents(a), a.type)
        self.finish_like(
            out,
            binary(op, a, b),
            f"linalg.{name} ins({typed([a, b])}) outs({typed([out])}) -> {out.mlir}",
        )

    def op_transpose(self):
        x = self.pick(range(2, 6))
        order, extents = self.permutation(x.rank, 1), self.extents(x)
        out = self.empty([extents[i] for i in order], x.type)
        text = f"linalg.transpose ins({typed([x])}) outs({typed([out])}) permutation = {order}"
        self.finish_like(out, x.moved(lambda a: a.transpose(order)), text)

    def op_broadcast(self):
        x = self.pick(range(4))
        axis, extents = self.rng.randint(0, x.rank), self.extents(x)
        out = self.empty(extents[:axis] + [(self.size(), None)] + extents[axis:], x.type)
        text = f"linalg.broadcast ins({typed([x])}) outs({typed([out])}) dimensions = [{axis}]"
        self.finish_like(
            out, x.moved(lambda a: np.broadcast_to(np.expand_dims(a, axis), out.shape)), text
        )

    def combiner(self, type):
        """An associative op and its identity."""
        if type in FLOATS:
            ops = {"maximumf": -np.inf, "minimumf": np.inf, "maxnumf": -np.inf, "minnumf": np.inf}
            op, identity = ("addf", 0) if self.chance(0.55) else self.rng.choice(list(ops.items()))
        elif type == "i1":
            op, identity = self.rng.choice([("andi", 1), ("ori", 0), ("xori", 0)])
        else:
            ops = {"maxsi": -128, "minsi": 127, "muli": 1, "xori": 0, "andi": -1}
            op, identity = ("addi", 0) if self.chance(0.5) else self.rng.choice(list(ops.items()))
        return "arith." + op, identity

    @staticmethod
    def fold(op, terms, axes, init):
        """Reduces these axes of the terms into the init."""
        if op in ("arith.addf", "arith.addi"):
            return accumulate(
                lambda x: x.sum(axes), [terms], init, math.prod(terms.shape[i] for i in axes)
            )
        if not terms.val.size:
            return init.val, init.err
        function = (FLOAT_BINARY | INTEGER_BINARY)[op]
        val = np.asarray(function(init.val, function.reduce(terms.val, axes)))
        if init.type in INTEGERS:
            return wrap(val, init.type), init.err
        return val, np.maximum(init.err, terms.err.max(axes))

    def op_reduce(self):
        extents, ins, arguments = self.loops_over(
            self.pick(range(1, 6)), self.rng.choice([0, 0, 1])
        )
        count, shape, block = len(extents), [n for n, _ in extents], Block(self)
        reduced = sorted(
            self.rng.sample(range(count), 1 if self.chance(0.6) else self.rng.randint(1, count))
        )
        kept = [i for i in self.permutation(count, 0.15) if i not in reduced]
        leaves, outs, yields, numbers = list(arguments), [], [], []
        if self.chance(0.1):
            leaves.append(block.index(self.rng.randrange(count), shape))
        for _ in range(self.rng.choice([1, 1, 1, 2, 3])):
            term = block.expression(leaves)
            op, identity = self.combiner(term.type)
            init = self.init([extents[i] for i in kept], term.type, identity)
            arguments.append(self.element(init, kept, count))
            outs.append((init, kept))
            yields.append(block.binary(op, *self.rng.sample([term, arguments[-1]], 2)))
            terms = Value(
                "",
                term.type,
                *term.moved(lambda x: np.broadcast_to(x, shape).transpose(kept + reduced)),
            )
            numbers.append(self.fold(op, terms, tuple(range(len(kept), count)), init))
        self.generic(count, reduced, ins, outs, arguments, block, yields, numbers)

    def op_ordered(self):
        """An argmax, or a reduction whose order matters."""
        x = self.pick(range(1, 5))
        require(x.exact and x.type != "i1")
        axis, extents, block = self.rng.randrange(x.rank), self.extents(x), Block(self)
        every = list(range(x.rank))
        kept = [i for i in every if i != axis]
        best = self.init([extents[i] for i in kept], x.type, -np.inf if x.type in FLOATS else -128)
        item, acc = self.element(x, every, x.rank), self.element(best, kept, x.rank)
        require(best.exact)
        val, rows = best.val, np.moveaxis(x.val, axis, 0)
        if x.type in INTEGERS and self.chance(0.4):
            y = block.binary(
                "arith.addi", block.binary("arith.muli", acc, block.constant(x.type, 3)), item
            )
            for row in rows:
                val = wrap(val * 3 + row, x.type)
            return self.generic(
                x.rank, [axis], [(x, every)], [(best, kept)], [item, acc], block, [y], [(val, 0.0)]
            )
        where = self.init([extents[i] for i in kept], self.rng.choice(["i32", "i64"]))
        old, at = self.element(where, kept, x.rank), where.val
        strict, by_max = self.chance(0.7), self.chance(0.5)
        test = ("cmpf o" if x.type in FLOATS else "cmpi s") + ("gt" if strict else "ge")
        wins = block.emit(f"arith.{test}, {item.name}, {acc.name} : {x.type}", "i1", 0)
        maximum = "arith.maximumf" if x.type in FLOATS else "arith.maxsi"
        yields = [block.binary(maximum, item, acc) if by_max else block.select(wins, item, acc)]
        yields.append(block.select(wins, block.index(axis, x.shape, where.type), old))
        for i, row in enumerate(rows):
            won = row > val if strict else row >= val
            val, at = (
                np.maximum(row, val) if by_max else np.where(won, row, val),
                np.where(won, i, at),
            )
        outs, numbers = [(best, kept), (where, kept)], [(val, 0.0), (at, 0.0)]
        self.generic(x.rank, [axis], [(x, every)], outs, [item, acc, old], block, yields, numbers)

    def sum_type(self, type):
        require(type != "i1")
        wider = {"f16": "f32", "bf16": "f32", "i8": "i32", "i16": "i32"}
        return wider.get(type, type) if self.chance(0.7) else type

    CONTRACTIONS = [
        *[("matmul", "mk,kn->mn")] * 5,
        *[("batch_matmul", "bmk,bkn->bmn")] * 2,
        ("matvec", "mk,k->m"),
        ("vecmat", "k,kn->n"),
        ("dot", "k,k->"),
        ("batch_matvec", "bmk,bk->bm"),
        ("batch_reduce_matmul", "bmk,bkn->mn"),
        *(
            ("contract", s)
            for s in ["mk,nk->mn", "km,kn->mn", "km,nk->nm", "bmk,kn->bmn", "mbk,nbk->bmn"]
        ),
        *(("contract", s) for s in ["bmkl,lkn->bmn", "bhmk,bhnk->bhmn"]),
    ]

    def op_contract(self):
        name, spec = self.rng.choice(self.CONTRACTIONS)
        left, right, result = spec.replace("->", ",").split(",")
        first, second = (left, right) if self.chance(0.7) else (right, left)
        x = self.pick([len(first)])
        extents = dict(zip(first, self.extents(x), strict=True))
        fitting = [
            v
            for v in self.values
            if (v.rank, v.type) == (len(second), x.type)
            and all(
                c not in extents or extents[c][0] == n for c, n in zip(second, v.shape, strict=True)
            )
        ]
        if fitting and self.chance(0.5):
            y = self.use(self.rng.choice(fitting))
        else:
            shape = [extents[c][0] if c in extents else self.size() for c in second]
            y = self.use(self.new(shape, x.type, is_weight=True))
        extents = dict(zip(second, self.extents(y), strict=True)) | extents
        require(math.prod(n for n, _ in extents.values()) <= self.max_steps)
        ins = [x, y] if first is left else [y, x]
        init = self.init([extents[c] for c in result], self.sum_type(x.type))
        depth = math.prod(n for c, (n, _) in extents.items() if c not in result)
        if name == "contract":
            loops = list(result) + sorted(set(extents) - set(result))
            maps = listed(
                affine_map(len(loops), dims(map(loops.index, s))) for s in (left, right, result)
            )
            name += f" indexing_maps = [{maps}]"
        number = accumulate(lambda a, b: np.einsum(spec, a, b), ins, init, depth)
        self.finish_like(
            init, number, f"linalg.{name} ins({typed(ins)}) outs({typed([init])}) -> {init.mlir}"
        )

    # The layouts of the input, the filter and the result. y and x are the window of h and w.
    WINDOWS = [
        ("conv_2d_nhwc_hwcf", "nhwc", "yxcf", "nhwf"),
        ("conv_2d_nhwc_fhwc", "nhwc", "fyxc", "nhwf"),
        ("conv_2d_nchw_fchw", "nchw", "fcyx", "nfhw"),
        ("conv_2d_ngchw_gfchw", "ngchw", "gfcyx", "ngfhw"),
        ("conv_1d_nwc_wcf", "nwc", "xcf", "nwf"),
        ("conv_1d_ncw_fcw", "ncw", "fcx", "nfw"),
        ("depthwise_conv_2d_nhwc_hwc", "nhwc", "yxc", "nhwc"),
        ("depthwise_conv_2d_nchw_chw", "nchw", "cyx", "nchw"),
        ("depthwise_conv_1d_nwc_wcm", "nwc", "xcf", "nwcf"),
        ("pooling_nhwc_max", "nhwc", "yx", "nhwc"),
        ("pooling_nhwc_min", "nhwc", "yx", "nhwc"),
        ("pooling_nchw_sum", "nchw", "yx", "nchw"),
        ("pooling_nwc_sum", "nwc", "x", "nwc"),
        ("pooling_ncw_max", "ncw", "x", "ncw"),
    ]

    def op_window(self):
        name, layout, filter_layout, result = self.rng.choice(self.WINDOWS)
        x = self.pick([len(layout)])
        require(x.type != "i1")
        extents = dict(zip(layout, self.extents(x), strict=True)) | {"f": (self.size(), None)}
        windows, strides, dilations = x, [], []
        for c, tap in (pair for pair in ("hy", "wx") if pair[0] in layout):
            taps, stride, dilation = (
                self.rng.choice(n) for n in ([1, 2, 3, 3, 5], [1, 1, 2, 3], [1, 1, 2, 3])
            )
            span = (taps - 1) * dilation + 1
            require(span <= extents[c][0])
            size = (extents[c][0] - span) // stride + 1
            extents[c], extents[tap] = (
                self.derived(extents[c], size, f"(s0 - {span}) floordiv {stride} + 1"),
                (taps, None),
            )
            at, axis = (
                np.arange(size)[:, None] * stride + np.arange(taps) * dilation,
                layout.index(c),
            )
            windows = Value(
                "", x.type, *windows.moved(lambda a, at=at, axis=axis: a.take(at, axis))
            )
            layout = layout.replace(c, c + tap)
            strides.append(stride)
            dilations.append(dilation)
        summed = set(layout) - set(result)
        require(math.prod(extents[c][0] for c in set(layout + result)) <= self.max_steps)
        out = [extents[c] for c in result]
        if name.startswith("pooling"):
            filter = self.empty([extents[c] for c in filter_layout], x.type)
            ops = {
                "sum": ("addf", "addi", 0),
                "max": ("maximumf", "maxsi", -100),
                "min": ("minimumf", "minsi", 100),
            }
            op = ops[name[-3:]]
            init, axes = self.init(out, x.type, op[2]), tuple(sorted(map(layout.index, summed)))
            number = self.fold("arith." + op[x.type in INTEGERS], windows, axes, init)
        else:
            filter = self.shaped([extents[c][0] for c in filter_layout], x.type, is_weight=True)
            init, depth = (
                self.init(out, self.sum_type(x.type)),
                math.prod(extents[c][0] for c in summed),
            )
            spec = f"{layout},{filter_layout}->{result}"
            number = accumulate(lambda a, b: np.einsum(spec, a, b), [windows, filter], init, depth)
        vector = f"tensor<{len(strides)}xi64>"
        attributes = (
            f"{{strides = dense<{strides}> : {vector}, dilations = dense<{dilations}> : {vector}}}"
        )
        text = f"linalg.{name} {attributes} ins({typed([x, filter])})"
        text += f" outs({typed([init])}) -> {init.mlir}"
        self.finish_like(init, number, text)

    def op_softmax(self):
        x = self.pick(range(1, 5))
        require(x.type in FLOATS and x.exact and x.val.size and (abs(x.val) < 30).all())
        axis, out = self.rng.randrange(x.rank), self.empty(self.extents(x), x.type)
        powers = np.exp(x.val - x.val.max(axis, keepdims=True))
        val = powers / powers.sum(axis, keepdims=True)
        number = rounded(val, np.zeros(x.shape), x.type, 32 + x.shape[axis] + np.ptp(x.val))
        self.finish_like(
            out,
            number,
            f"linalg.softmax dimension({axis}) ins({typed([x])})"
            f" outs({typed([out])}) -> {out.mlir}",
        )
