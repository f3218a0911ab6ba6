"""Random softmaxes, norms and attentions, in the spellings of front ends, and near misses."""

import random

import numpy as np
from graphs.numbers import FLOATS
from graphs.tracer import Tracer

TOLERANCES = {"f16": 1e-2, "bf16": 6e-2, "f32": 2e-4, "f64": 1e-10}


class Layer(Tracer):
    """`kernels` is how many a GPU needs, where the manual promises a number."""

    types = ("f32", "f32", "f32", "f16", "f16", "bf16", "f64")
    depths = (2, 6, 16, 40, 64)
    features = (3, 8, 16, 24, 64)

    def __init__(self, seed):
        super().__init__(seed)
        self.rng = random.Random(seed)
        self.dynamic_share = self.rng.choice([0, 0, 0.4, 1])
        self.style = self.rng.choice(["map", "reshape", "index"])
        self.kernels = 1
        self.finish(*self.draw(seed))

    def draw(self, seed):
        return self.attention() if seed % 2 else self.rows()

    def chance(self, p):
        return self.rng.random() < p

    def extent(self, *sizes):
        return self.rng.choice(sizes), self.chance(self.dynamic_share)

    def input(self, extents, type, val=None):
        return self.argument([n for n, _ in extents], type, [bool(d) for _, d in extents], val)

    def near_miss(self, p):
        missed = self.chance(p)
        if missed:
            self.kernels = None
        return missed

    def total(self, x, axes):
        return self.reduce("addf", 0, x, axes, "map" if self.style == "map" else "reshape")

    def softmax(self, x, axes, is_log=False):
        spelling = self.rng.choice(["divide", "divide", "reciprocal", "logarithm"])
        start = self.rng.choice([-np.inf, -np.inf, -FLOATS[x.type][1]])
        if x.type == "f32" and np.isfinite(start):
            start = float(np.finfo("f4").min)
        if self.near_miss(0.05) or (x.type == "f64" and np.isfinite(start)):
            self.kernels = None
            start = self.rng.choice([0, 1.5])
        largest = self.reduce("maximumf", start, x, axes, self.style)
        shifted = self.binary("subf", x, largest)
        powers = self.unary("math.exp", shifted)
        total = self.total(powers, axes)
        if self.near_miss(0.05):
            total = self.binary("addf", total, 1)
        if is_log:
            return self.binary("subf", shifted, self.unary("math.log", total))
        if spelling == "logarithm":
            both = self.binary("addf", largest, self.unary("math.log", total))
            return self.unary("math.exp", self.binary("subf", x, both))
        if spelling == "reciprocal":
            return self.binary("mulf", powers, self.binary("divf", 1, total))
        return self.binary("divf", powers, total)

    def norm(self, x, axes):
        def mean(y):
            return self.binary("divf", self.total(y, axes), np.prod([x.shape[i] for i in axes]))

        kind = self.rng.choice(["layer", "moments", "rms"])
        centre = None if kind == "rms" else mean(x)
        y = self.binary("subf", x, centre) if centre else x
        spread = y if kind == "layer" else x
        variance = mean(self.binary("mulf", spread, spread))
        if kind == "moments":
            variance = self.binary("subf", variance, self.binary("mulf", centre, centre))
        scale = self.unary("math.rsqrt", self.binary("addf", variance, 0.25))
        gain = self.input(self.extents(x)[-1:], x.type)
        return [self.binary("mulf", self.binary("mulf", y, scale), gain)] + [scale] * self.chance(
            0.2
        )

    def rows(self):
        type = self.rng.choice(["f32"] * 4 + ["f64", "f16"])
        extents = [self.extent(1, 2, 3, 5, 16, 33) for _ in range(self.rng.randint(0, 2))]
        axis = len(extents) if self.chance(0.7) else self.rng.randint(0, len(extents))
        extents.insert(axis, self.extent(2, 7, 16, 31, 64, 200, 4500 if len(extents) < 2 else 130))
        axes = [axis] + [axis + 1] * (axis + 1 < len(extents) and self.chance(0.4))
        if all(n == 1 and not d for i, (n, d) in enumerate(extents) if i not in axes):
            self.kernels = None if any(d for _, d in extents) else 1
        x = self.input(extents, type)
        if self.chance(0.2):
            x.val.flat[self.np_rng.integers(x.val.size)] = self.rng.choice([np.nan, -np.inf])
        x = self.cast(x, "f32" if type == "f16" else type)
        results = []
        if self.chance(0.4):
            x = self.binary("addf", x, self.input(extents, x.type))
            results += [x] * self.chance(0.3)
        kind = self.rng.choice(["softmax", "log", "norm", "norm"])
        y, *rest = self.norm(x, axes) if kind == "norm" else [self.softmax(x, axes, kind == "log")]
        if x.rank > 1 and self.near_miss(0.15):
            # The other way through the data.
            y = self.binary("subf", y, self.total(y, [(axis + 1) % x.rank]))
            return [self.cast(y, type)], 40 * TOLERANCES[type]
        return [self.cast(y, type), *rest, *results], TOLERANCES[type]

    def heads(self, batch, heads, length, size, type):
        """As batch, heads, length, size: given so, or cut from one projection."""
        if self.chance(0.5):
            return self.input([batch, heads, length, size], type)
        x = self.input([batch, length, (heads[0] * size[0], False)], type)
        return self.permute(self.split(x, 2, heads, size), 0, 2, 1, 3)

    def rotate(self, x):
        size = x.shape[-1]
        turned = self.unary("arith.negf", self.slice(x, size // 2, size))
        turned = self.concat(turned, self.slice(x, 0, size // 2), 3)
        sine = self.input(self.extents(x)[2:], x.type)
        return self.binary("addf", x, self.binary("mulf", turned, sine))

    def repeat(self, x, times):
        own = self.extents(x)
        wide = self.split(x, 1, own[1], (1, False))
        return self.merge(self.map([wide], [], wide.val, None, [*own[:2], times, *own[2:]]), 1)

    def matmul(self, a, b, type):
        rows, columns = self.extents(a), self.extents(b)
        if self.chance(0.5):
            return self.contract("bhmk,bhkn->bhmn", a, b, type, [*rows[:3], columns[3]])
        a, b = self.merge(a, 0), self.merge(b, 0)
        flat = self.contract("bmk,bkn->bmn", a, b, type, [*self.extents(a)[:2], columns[3]])
        return self.split(flat, 0, *rows[:2])

    def logits(self, scores, queries, keys):
        x = self.binary(self.rng.choice(["mulf", "divf"]), scores, self.rng.choice([0.5, 1.5]))
        if self.chance(0.15):
            x = self.binary("mulf", self.unary("math.tanh", x), 4)
        if self.chance(0.25):
            x = self.causal(x)
        if self.chance(0.5):
            shape = [queries, keys][self.chance(0.3) :]
            mask = np.where(self.np_rng.random([n for n, _ in shape]) < 0.3, -np.inf, 0.5)
            if len(shape) == 2 and mask.size and self.chance(0.6):
                mask[-1] = -np.inf
                mask[0, -1] = self.rng.choice([0, np.nan, np.inf])
            x = self.binary("addf", x, self.input(shape, x.type, mask))
        return x

    def attention(self):
        type = self.rng.choice(self.types)
        wide = "f64" if type == "f64" else "f32"
        batch, queries = self.extent(1, 2), self.extent(1, 1, 5, 16, 37, 70)
        keys = self.extent(2, 9, 32, 64, 100, 300)
        groups, times, depth, features = (
            (self.rng.choice(sizes), False)
            for sizes in ([1, 2], [1, 1, 3], self.depths, self.features)
        )
        q = self.heads(batch, (groups[0] * times[0], False), queries, depth, type)
        k, v = (self.heads(batch, groups, keys, size, type) for size in (depth, features))
        if type == wide and self.near_miss(0.15):
            q = self.rotate(q)
        if self.near_miss(0.15):
            k, v = (
                self.concat(x, self.heads(batch, groups, (1, False), size, type), 2)
                for x, size in ((k, depth), (v, features))
            )
            keys = keys[0] + 1, keys[1]
        if times[0] > 1:
            k, v = self.repeat(k, times), self.repeat(v, times)
        scores = self.matmul(q, self.permute(k, 0, 1, 3, 2), wide)
        weights = self.softmax(self.logits(scores, queries, keys), [3])
        if self.chance(0.3):
            weights = self.zero_nans(weights)
        if self.chance(0.15):
            weights = self.binary("mulf", weights, self.input([queries, keys], wide))
        results = [weights] * self.near_miss(0.08)
        y = self.matmul(self.cast(weights, type), v, wide)
        if self.chance(0.5):
            y = self.merge(self.permute(y, 0, 2, 1, 3), 2)
        return [y, *results], TOLERANCES[type]


class Attention(Layer):
    """Attentions alone, most of them with the types and heads that tensor cores take."""

    types = ("f16", "f16", "bf16", "bf16", "f32")
    depths = features = (16, 40, 64, 64, 80, 128, 128)

    def draw(self, seed):
        return self.attention()
