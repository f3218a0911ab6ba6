"""Builds a function @f, and a @main that calls it on fixed numbers and prints all it computed."""

from dataclasses import dataclass, replace

COMPLEX = "complex<f32>"
# What the ops tagged `early`, `late` and `constant` give, for steps that take sizes from handles.
COMPUTED_SIZE, CONSTANT_SIZE = 2, 3

SMALL_NUMBERS = range(-4, 6)


def is_float(element):
    return element in ("f16", "f32", "f64")


def literal(number, element):
    if element == COMPLEX:
        return f"({number}.0, {number % 3}.0)"
    return f"{number}.0" if is_float(element) else str(number)


def listed(items):
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Shaped:
    """A tensor or memref type, with the extents that it has at run time."""

    kind: str
    element: str
    shape: tuple[int, ...]
    dynamic: tuple[bool, ...]

    def __str__(self):
        dims = ("?" if hidden else n for n, hidden in zip(self.shape, self.dynamic, strict=True))
        return f"{self.kind}<{''.join(f'{dim}x' for dim in dims)}{self.element}>"

    def static(self):
        return replace(self, dynamic=(False,) * len(self.shape))


@dataclass(frozen=True)
class Value:
    name: str
    type: Shaped | str

    def __str__(self):
        return self.name

    @property
    def element(self):
        return getattr(self.type, "element", self.type)


def typed(values):
    return f"{listed(values)} : {listed(value.type for value in values)}"


class Program:
    def __init__(self, rng, buffers, chaining, is_regular):
        self.rng, self.buffers = rng, buffers
        self.chaining = chaining  # How likely an operand is to have a producer.
        self.is_regular = is_regular  # All extents are static and even.
        self.lines = []  # The body of @f.
        self.results = []
        self.globals = []  # Ops beside @f.
        self.producers = []  # Tags of the ops that compute operands, in order.
        self._arguments, self._setup, self._count = [], [], 0

    def chance(self, probability):
        return self.rng.random() < probability

    def fresh(self):
        self._count += 1
        return f"%v{self._count}"

    def emit(self, text, result_type="", lines=None):
        """Adds an op with one result to @f, or to `lines`."""
        value = Value(self.fresh(), result_type)
        (self.lines if lines is None else lines).append(f"{value} = {text}")
        return value

    def constant(self, number, element="index", lines=None):
        if element == COMPLEX:
            text = f"complex.constant [{number}.0 : f32, 0.0 : f32] : {element}"
        else:
            text = f"arith.constant {literal(number, element)} : {element}"
        return self.emit(text, element, lines)

    def shaped(self, element, shape, dynamic=None):
        kind = "memref" if self.buffers else "tensor"
        return Shaped(kind, element, tuple(shape), tuple(dynamic or [False] * len(shape)))

    def scalar(self, number, element="index"):
        """An argument of @f, so a number that no transformation can know."""
        self._arguments.append(self.constant(number, element, self._setup))
        return self._arguments[-1]

    def dynamic_sizes(self, shaped):
        pairs = zip(shaped.shape, shaped.dynamic, strict=True)
        return listed(self.scalar(extent) for extent, hidden in pairs if hidden)

    def argument(self, shaped, numbers=SMALL_NUMBERS):
        """An argument of @f that holds a random choice of `numbers`, and that @f may write."""

        def data(shape):
            if not shape:
                return literal(self.rng.choice(numbers), shaped.element)
            return f"[{listed(data(shape[1:]) for _ in range(shape[0]))}]"

        def setup(text):
            return self.emit(text, shaped, self._setup)

        static = shaped.static()
        if 0 in shaped.shape:
            value = setup(f"{'memref.alloc' if self.buffers else 'tensor.empty'}() : {static}")
        elif self.buffers:
            symbol = f"@data{len(self.globals)}"
            self.globals.append(
                f'memref.global "private" {symbol} : {static} = dense<{data(shaped.shape)}>'
            )
            value = setup(f"memref.get_global {symbol} : {static}")
        else:
            value = setup(f"arith.constant dense<{data(shaped.shape)}> : {static}")
        if static != shaped:
            value = setup(f"{shaped.kind}.cast {value} : {static} to {shaped}")
        self._arguments.append(value)
        return value

    def destination_op(self, text, inits):
        """Adds an op that writes `inits`, and returns the values that then hold its results."""
        if self.buffers:
            self.lines.append(text.replace(" -> RESULTS", ""))
            return inits
        results = [Value(self.fresh(), init.type) for init in inits]
        types = f"({listed(init.type for init in inits)})" if inits[1:] else str(inits[0].type)
        self.lines.append(f"{listed(results)} = {text.replace('RESULTS', types)}")
        return results

    def _print(self, value):
        """Ops that print a line of dynamic extents, if any, and a line of elements."""
        lines, shaped = [], value.type
        if isinstance(shaped, str):
            return [f"vector.print {value} : {shaped}"]
        for dim in (dim for dim, hidden in enumerate(shaped.dynamic) if hidden):
            position = self.constant(dim, lines=lines)
            extent = self.emit(f"{shaped.kind}.dim {value}, {position} : {shaped}", lines=lines)
            lines.append(f"vector.print {extent} : index")
        inexact = is_float(shaped.element) or shaped.element == COMPLEX
        lines.append(f'vector.print str "{"floats" if inexact else "ints"}, "')
        counters = [self.fresh() for _ in shaped.shape]
        lines += (
            f"affine.for {i} = 0 to {n} {{" for i, n in zip(counters, shaped.shape, strict=True)
        )
        read = "memref.load" if shaped.kind == "memref" else "tensor.extract"
        parts = [self.emit(f"{read} {value}[{listed(counters)}] : {shaped}", shaped.element, lines)]
        if shaped.element == COMPLEX:
            parts = [
                self.emit(f"complex.{part} {parts[0]} : {COMPLEX}", "f32", lines)
                for part in ("re", "im")
            ]
        lines += (f"vector.print {part} : {part.type} punctuation <comma>" for part in parts)
        return [*lines, "}" * len(counters), r'vector.print str "\n"']

    def text(self):
        one = self.scalar(COMPUTED_SIZE // 2)
        results = [value for value in self.results if value not in self._written()]
        types = listed(value.type for value in results)
        outputs = [Value(self.fresh(), value.type) for value in results]
        signature = f"({listed(value.type for value in self._arguments)}) -> ({types})"
        lines = [
            *self.globals,
            f"func.func @f({listed(f'{a}: {a.type}' for a in self._arguments)}) -> ({types}) {{",
            f"%constant = arith.constant {{constant}} {CONSTANT_SIZE} : index",
            f"%early = arith.addi {one}, {one} {{early}} : index",
            *self.lines,
            f"%late = arith.addi {one}, {one} {{late}} : index",
            f"return {typed(results)}" if results else "return",
            "}",
            "func.func @main() {",
            *self._setup,
            f"{listed(outputs)} = " * bool(outputs)
            + f"func.call @f({listed(self._arguments)}) : {signature}",
            *(line for value in outputs + self._written() for line in self._print(value)),
            "return",
            "}",
        ]
        return "\n".join(lines) + "\n"

    def _written(self):
        """The results that are buffers of the caller."""
        return [a for a in self._arguments if self.buffers and a in self.results]
