"""Random layers with constant weights, each with its text and its result from NumPy.

The numbers are small and whole, so that every order of summing is exact.
"""

import dataclasses

import numpy as np

DTYPES = {"f16": "e", "f32": "f", "bf16": "H", "i4": "b", "i8": "b", "i16": "h", "i32": "i"}


def stored(values, element):
    """`values` as they lie in memory. Integers wrap around."""
    if element == "bf16":
        return (values.astype("f").view("I") >> 16).astype("H")
    if element == "i4":
        return (values & 15).astype("b")
    return values.astype(DTYPES[element])


@dataclasses.dataclass
class Tensor:
    name: str
    values: np.ndarray
    element: str = "f32"
    # Whether its first extent is `?`.
    is_dynamic: bool = False

    @property
    def type(self):
        extents = [f"{n}x" for n in self.values.shape]
        return (
            f"tensor<{''.join(['?x', *extents[1:]] if self.is_dynamic else extents)}{self.element}>"
        )


def typed(*tensors):
    return f"{', '.join(t.name for t in tensors)} : {', '.join(t.type for t in tensors)}"


class Layer:
    def __init__(self, rng):
        self.rng, self.numbers = rng, np.random.default_rng(rng.getrandbits(32))
        self.lines, self.arguments, self.results = [], [], []

    def text(self, name):
        arguments = ", ".join(f"{t.name}: {t.type}" for t in self.arguments)
        body = "\n  ".join([*self.lines, f"return {typed(*self.results)}"])
        types = ", ".join(t.type for t in self.results)
        return f"func.func @{name}({arguments}) -> ({types}) {{\n  {body}\n}}\n"

    def argument(self, values, element="f32", is_dynamic=False):
        x = Tensor(f"%a{len(self.arguments)}", values, element, is_dynamic)
        self.arguments.append(x)
        if is_dynamic:
            self.lines.append(f"%count = tensor.dim {x.name}, {self.scalar(0, 'index')} : {x.type}")
        return x

    def op(self, text, values, element="f32", is_dynamic=False):
        y = Tensor(f"%v{len(self.lines)}", np.asarray(values), element, is_dynamic)
        self.lines.append(f"{y.name} = {text.replace('TYPE', y.type)}")
        return y

    def scalar(self, number, element="f32"):
        number = float(number) if "f" in element else number
        return self.op(f"arith.constant {number} : {element}", 0).name

    def constant(self, values, element="f32"):
        data = stored(values, element).tobytes().hex()
        return self.op(f'arith.constant dense<"0x{data}"> : TYPE', values, element)

    def fill(self, number, shape, element="f32", is_dynamic=False):
        like = np.full(shape, number), element, is_dynamic
        empty = self.op(f"tensor.empty({'%count' * is_dynamic}) : TYPE", *like)
        scalar = self.scalar(number, element)
        return self.op(f"linalg.fill ins({scalar} : {element}) outs({typed(empty)}) -> TYPE", *like)

    def generic(self, loops, inputs, out, body, values):
        """Each operand is a tensor and its loops. `body` has %x0... and %out, and defines %y."""
        maps = ", ".join(
            f"affine_map<({', '.join(loops)}) -> ({', '.join(own)})>" for _, own in [*inputs, out]
        )
        kinds = ", ".join('"parallel"' if loop in out[1] else '"reduction"' for loop in loops)
        block = "".join(f"%x{i}: {x.element}, " for i, (x, _) in enumerate(inputs))
        element = out[0].element
        return self.op(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
            f" ins({typed(*(x for x, _ in inputs))}) outs({typed(out[0])}) {{\n"
            f"  ^bb0({block}%out: {element}):\n    "
            + "\n    ".join([*body, f"linalg.yield %y : {element}"])
            + "\n  } -> TYPE",
            values,
            element,
            out[0].is_dynamic,
        )


class Convolutions(Layer):
    """A chain in NCHW, with what may keep a buffer from changing its layout."""

    def __init__(self, rng):
        super().__init__(rng)
        shape = rng.choice([1, 1, 2]), *(rng.choice(n) for n in ([3, 8, 20], [5, 9], [4, 7, 15]))
        x = self.argument(self.numbers.integers(-2, 3, shape), is_dynamic=rng.random() < 0.15)
        self.seen = [x]
        steps = [self.dense, self.dense, self.depthwise, self.grouped, self.pool, self.concat]
        for step in [self.dense, *rng.choices(steps, k=rng.randint(1, 3))]:
            x = step(x)
            if rng.random() < 0.8 or abs(x.values).max() > 1000:
                x = self.normalize(x)
            self.seen.append(x)
        self.results = [self.flatten(x) if rng.random() < 0.2 else x]
        if rng.random() < 0.2:
            self.results.append(rng.choice(self.seen[1:-1]))

    def filter(self, *shape):
        values = self.numbers.integers(-1, 2, shape)
        return self.argument(values) if self.rng.random() < 0.08 else self.constant(values)

    def slide(self, x):
        """`x` with padding, its windows, and their attributes."""
        size, stride, dilation = (self.rng.choice(n) for n in ([1, 3, 3, 2], [1, 1, 2], [1, 1, 2]))
        span = (size - 1) * dilation + 1
        low, high = self.rng.choice([(span // 2, span // 2), (span // 2, span // 2), (0, span - 1)])
        if high:
            number = self.rng.choice([0, 0, 1])
            widths = [(0, 0), (0, 0), (low, high), (low, high)]
            x = self.op(
                f"tensor.pad {x.name} low[0, 0, {low}, {low}] high[0, 0, {high}, {high}] {{"
                " ^bb0(%n: index, %c: index, %h: index, %w: index):"
                f" tensor.yield {self.scalar(number)} : f32 }} : {x.type} to TYPE",
                np.pad(x.values, widths, constant_values=number),
                is_dynamic=x.is_dynamic,
            )
        windows = np.lib.stride_tricks.sliding_window_view(x.values, (span, span), (2, 3))
        attributes = (
            f"{{strides = dense<{stride}> : tensor<2xi64>,"
            f" dilations = dense<{dilation}> : tensor<2xi64>}}"
        )
        return x, windows[:, :, ::stride, ::stride, ::dilation, ::dilation], attributes

    def named(self, name, x, w, values, start=0):
        out = self.fill(start, values.shape, is_dynamic=x.is_dynamic)
        text = f"linalg.{name} ins({typed(x, w)}) outs({typed(out)}) -> TYPE"
        return self.op(text, values, is_dynamic=x.is_dynamic)

    def dense(self, x):
        x, windows, attributes = self.slide(x)
        w = self.filter(self.rng.choice([4, 8, 20, 20, 70]), windows.shape[1], *windows.shape[4:])
        sums = np.einsum("nchwyx,fcyx->nfhw", windows, w.values)
        return self.named(f"conv_2d_nchw_fchw {attributes}", x, w, sums)

    def depthwise(self, x):
        x, windows, attributes = self.slide(x)
        w = self.filter(windows.shape[1], *windows.shape[4:])
        sums = np.einsum("nchwyx,cyx->nchw", windows, w.values)
        return self.named(f"depthwise_conv_2d_nchw_chw {attributes}", x, w, sums)

    def pool(self, x):
        x, windows, attributes = self.slide(x)
        most = np.maximum(windows.max((4, 5)), -3)
        window = self.fill(0, windows.shape[4:])
        return self.named(f"pooling_nchw_max {attributes}", x, window, most, -3)

    def grouped(self, x):
        x, windows, attributes = self.slide(x)
        n, c, *pixels = x.values.shape
        shape = [n, 2, c // 2, *pixels]
        extents = ", ".join(map(str, ["%count" if x.is_dynamic else n, *shape[1:]]))
        groups = "[[0], [1, 2], [3], [4]]"
        x = self.op(
            f"tensor.expand_shape {x.name} {groups} output_shape [{extents}] : {x.type} into TYPE",
            x.values.reshape(shape),
            is_dynamic=x.is_dynamic,
        )
        w = self.filter(2, self.rng.choice([1, 4, 9]), c // 2, *windows.shape[4:])
        windows = windows.reshape(*shape[:3], *windows.shape[2:])
        sums = np.einsum("ngchwyx,gfcyx->ngfhw", windows, w.values)
        y = self.named(f"conv_2d_ngchw_gfchw {attributes}", x, w, sums)
        return self.op(
            f"tensor.collapse_shape {y.name} {groups} : {y.type} into TYPE",
            sums.reshape(n, -1, *sums.shape[3:]),
            is_dynamic=x.is_dynamic,
        )

    def concat(self, x):
        y = self.normalize(x)
        return self.op(
            f"tensor.concat dim(1) {x.name}, {y.name} : ({x.type}, {y.type}) -> TYPE",
            np.concatenate([x.values, y.values], 1),
            is_dynamic=x.is_dynamic,
        )

    def flatten(self, x):
        n, c, *_ = x.values.shape
        groups, shape = self.rng.choice([("[1, 2, 3]", (n, -1)), ("[1], [2, 3]", (n, c, -1))])
        return self.op(
            f"tensor.collapse_shape {x.name} [[0], {groups}] : {x.type} into TYPE",
            x.values.reshape(shape),
            is_dynamic=x.is_dynamic,
        )

    def normalize(self, x):
        """A scale that takes a root, a residual, and a clamp."""
        shape = x.values.shape
        squares = self.constant(self.numbers.integers(1, 3, shape[1]) ** 2)
        other = self.rng.choice([t for t in [x, *self.seen] if t.values.shape == shape])
        body = [
            "%scale = math.sqrt %x1 : f32",
            "%scaled = arith.mulf %x0, %scale : f32",
            "%sum = arith.addf %scaled, %x2 : f32",
            f"%above = arith.maximumf %sum, {self.scalar(-9)} : f32",
            f"%y = arith.minimumf %above, {self.scalar(9)} : f32",
        ]
        values = x.values * np.sqrt(squares.values).astype(int)[:, None, None] + other.values
        out = self.fill(0, shape, is_dynamic=x.is_dynamic), "nchw"
        inputs = [(x, "nchw"), (squares, "c"), (other, "nchw")]
        return self.generic("nchw", inputs, out, body, values.clip(-9, 9))


class Linear(Layer):
    """A product of any types. The weights are most often a constant, in either order."""

    def __init__(self, rng):
        super().__init__(rng)
        self.extents = {
            "b": 2,
            "m": rng.choice([1, 1, 3, 5, 7, 13, 24, 50]),
            "h": 3,
            "n": rng.choice([5, 16, 32, 50, 97]),
            "r": 3,
            "k": rng.choice([1, 3, 16, 18, 33, 64, 130]),
        }
        batch, columns, depth = (
            rng.choice(x) for x in ([""] * 5 + ["b"], ["n"] * 4 + ["hn"], ["k"] * 3 + ["rk"])
        )
        kinds = [("f32", "f32")] * 3 + [("i8", "i8")] * 6 + [("bf16", "bf16")] * 2
        kinds += [("f32", "i8"), ("f32", "f16"), ("i16", "i8"), ("i16", "i16")]
        kinds += [("f32", "i4"), ("i8", "i4")]
        left_type, right_type = rng.choice(kinds)
        self.wide = "i32" if "i" in left_type else "f32"
        self.inputs, self.body = [], []
        left = rng.choice(["m" + batch + depth] * 3 + [batch + depth + "m"])
        right = batch + rng.choice([depth + columns, columns + depth])
        is_dynamic = left[0] == "m" and rng.random() < 0.2
        a, x = self.factor(left, left_type, "m", lambda *how: self.argument(*how, is_dynamic))
        b, w = self.factor(
            right, right_type, "n", rng.choice([self.constant] * 2 + [self.argument])
        )
        kind, result = self.wide[0], "m" + batch + columns
        self.body.append(f"%product = arith.mul{kind} {x}, {w} : {self.wide}")
        self.body.append(f"%y = arith.add{kind} %out, %product : {self.wide}")
        sums = np.einsum(f"{left},{right}->{result}", a, b) + 3
        out = self.fill(3, sums.shape, self.wide, is_dynamic), result
        y = self.generic(result + depth, self.inputs, out, self.body, sums)
        if rng.random() < 0.5:
            bias = self.constant(self.numbers.integers(-9, 9, self.extents["n"]), self.wide)
            body = [f"%y = arith.sub{kind} %x1, %x0 : {self.wide}"]
            y = self.generic(result, [(y, result), (bias, "n")], out, body, bias.values - sums)
        self.results = [y]

    def read(self, tensor, loops):
        self.inputs.append((tensor, loops))
        return f"%x{len(self.inputs) - 1}"

    def step(self, text):
        self.body.append(f"%s{len(self.body)} = arith.{text}")
        return f"%s{len(self.body) - 1}"

    def factor(self, loops, element, own, make):
        """Its values, and its name in the body. `own` is its row or column."""
        shape = [self.extents[loop] for loop in loops]
        is_signed = self.wide == "f32" or self.rng.random() < 0.5
        limit = 2 ** int(element[1:]) if "i" in element else 8
        values = self.numbers.integers(0, limit, shape) - is_signed * limit // 2
        name = self.read(make(values, element), loops)
        if element != self.wide:
            op = "extf" if "f" in element else "sitofp"
            if self.wide == "i32":
                op = "extsi" if is_signed else "extui"
            name = self.step(f"{op} {name} : {element} to {self.wide}")
        if "f" in element or self.rng.random() < 0.4:
            return values, name
        # One that varies with the depth is no zero point, and neither is a scale.
        loop = self.rng.choice([own, own, "k"])
        other = self.numbers.integers(-9, 9, self.extents[loop])
        term = self.read(self.rng.choice([self.constant, self.argument])(other, self.wide), loop)
        other = other.reshape([-1 if x == loop else 1 for x in loops])
        op, function = self.rng.choice([("sub", np.subtract)] * 3 + [("add", np.add)])
        if self.wide == "f32" or self.rng.random() < 0.1:
            op, function = "mul", np.multiply
        return function(values, other), self.step(
            f"{op}{self.wide[0]} {name}, {term} : {self.wide}"
        )
