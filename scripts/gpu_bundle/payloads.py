"""Writes the payloads of cases, with operands indexed as in einsum."""

import re
from collections.abc import Sequence
from typing import NamedTuple


def tensor(element: str, *shape: int | str) -> str:
    return f"tensor<{'x'.join(map(str, [*shape, element]))}>"


class Value(NamedTuple):
    name: str
    element: str
    shape: Sequence[int]

    @property
    def type(self) -> str:
        return tensor(self.element, *self.shape)


class Function:
    """A `spec` lists the indices of each input and of the result: "b y+r c, r c n -> b y n"."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.arguments: list[Value] = []
        self.lines: list[str] = []

    def take(self, element: str, *shape: int) -> Value:
        self.arguments.append(Value(f"%arg{len(self.arguments)}", element, shape))
        return self.arguments[-1]

    def define(self, element: str, shape: Sequence[int], text: str) -> Value:
        value = Value(f"%v{len(self.lines)}", element, shape)
        self.lines.append(f"  {value.name} = {text} {value.type}")
        return value

    def generic(self, spec: str, inputs: Sequence[Value], init: Value, body: str) -> Value:
        """`body` has an op on each line. It reads %a, %b, ... and %out, and defines %r."""
        maps = [operand.split() for operand in re.split(",|->", spec)]
        loops = list(dict.fromkeys([*maps[-1], *re.findall("[a-z]", spec)]))
        texts = (f"affine_map<({', '.join(loops)}) -> ({', '.join(m)})>" for m in maps)
        kinds = ('"parallel"' if loop in maps[-1] else '"reduction"' for loop in loops)
        scalars = (f"%{x}: {value.element}" for x, value in zip("abcdef", inputs, strict=False))
        ops = "\n    ".join(map(str.strip, body.splitlines()))
        text = f"""linalg.generic {{indexing_maps = [{", ".join(texts)}],
      iterator_types = [{", ".join(kinds)}]}}
      ins({", ".join(v.name for v in inputs)} : {", ".join(v.type for v in inputs)})
      outs({init.name} : {init.type}) {{
  ^bb0({", ".join(scalars)}, %out: {init.element}):
    {ops}
    linalg.yield %r : {init.element}
  }} ->"""
        return self.define(init.element, init.shape, text)

    def map(self, spec: str, inputs: Sequence[Value], body: str, element: str = "f32") -> Value:
        """The result has the shape of the first input."""
        empty = self.define(element, inputs[0].shape, "tensor.empty() :")
        return self.generic(spec, inputs, empty, body)

    def zeros(self, element: str, *shape: int) -> Value:
        return self.define(element, shape, f"arith.constant dense<0{'.0' * (element != 'i32')}> :")

    def contract(self, spec: str, a: Value, b: Value, **extents: int) -> Value:
        """Sums in f32 or i32. `extents` gives those of the loops that are only in windows."""
        *inputs, result = (operand.split() for operand in re.split(",|->", spec))
        for indices, value in zip(inputs, (a, b), strict=True):
            extents |= dict(zip(indices, value.shape, strict=True))
        wide, kind, cast = ("i32", "i", "extsi") if a.element == "i8" else ("f32", "f", "extf")
        body, factors = "", "%a, %b"
        if a.element != wide:
            body = "".join(f"%w{x} = arith.{cast} %{x} : {a.element} to {wide}\n" for x in "ab")
            factors = "%wa, %wb"
        body += f"%p = arith.mul{kind} {factors} : {wide}\n%r = arith.add{kind} %out, %p : {wide}"
        return self.generic(spec, [a, b], self.zeros(wide, *map(extents.__getitem__, result)), body)

    def cast(self, value: Value, element: str) -> Value:
        """From f32, or to it."""
        if value.element == element:
            return value
        op = "extf" if element == "f32" else "truncf"
        return self.define(element, value.shape, f"arith.{op} {value.name} : {value.type} to")

    def add(self, spec: str, a: Value, b: Value) -> Value:
        return self.map(spec, [a, self.cast(b, "f32")], "%r = arith.addf %a, %b : f32")

    def scale(self, value: Value, factor: float) -> Value:
        factors = self.define("f32", value.shape, f"arith.constant dense<{factor:.9e}> :")
        return self.define("f32", value.shape, f"arith.mulf {value.name}, {factors.name} :")

    def softmax(self, x: Value) -> Value:
        empty = self.define(x.element, x.shape, "tensor.empty() :")
        operands = f"ins({x.name} : {x.type}) outs({empty.name} : {x.type}) ->"
        last = len(x.shape) - 1
        return self.define(x.element, x.shape, f"linalg.softmax dimension({last}) {operands}")

    def attend(self, heads: str, q: Value, k: Value, v: Value) -> Value:
        """`heads` names the leading loops."""
        scores = self.contract(f"{heads} m e, {heads} n e -> {heads} m n", q, k)
        weights = self.cast(self.softmax(self.scale(scores, q.shape[-1] ** -0.5)), v.element)
        return self.contract(f"{heads} m n, {heads} n e -> {heads} m e", weights, v)

    def gelu(self, indices: str, x: Value) -> Value:
        body = """%half = arith.constant 0.5 : f32
            %root = arith.constant 0.707106781 : f32
            %scaled = arith.mulf %a, %root : f32
            %erf = math.erf %scaled : f32
            %mean = math.fma %erf, %half, %half : f32
            %r = arith.mulf %a, %mean : f32"""
        return self.map(f"{indices} -> {indices}", [x], body)

    def normalize(self, x: Value) -> Value:
        """A layer norm of a tensor of rank 3, without weights."""

        def average(value: Value, term: str) -> Value:
            body = f"{term}\n%r = arith.addf %out, %t : f32"
            sums = self.generic("b s d -> b s", [value], self.zeros("f32", *x.shape[:2]), body)
            return self.scale(sums, 1 / x.shape[2])

        spec = "b s d, b s -> b s d"
        centred = self.map(
            spec, [x, average(x, "%t = arith.negf %a : f32")], "%r = arith.addf %a, %b : f32"
        )
        variance = average(centred, "%t = arith.mulf %a, %a : f32")
        body = """%epsilon = arith.constant 1.0e-5 : f32
            %sum = arith.addf %b, %epsilon : f32
            %factor = math.rsqrt %sum : f32
            %r = arith.mulf %a, %factor : f32"""
        return self.map(spec, [centred, variance], body)

    def finish(self, *results: Value) -> str:
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        types = ", ".join(value.type for value in results)
        head = f"func.func @{self.name}({arguments}) -> ({types}) {{"
        tail = f"  return {', '.join(value.name for value in results)} : {types}"
        return "\n".join([head, *self.lines, tail, "}"])
