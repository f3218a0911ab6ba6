"""Payloads of one contraction, with their numbers."""

import re

import numpy as np

TYPES = {"f16": "f2", "f32": "f4", "i8": "i1"}


class Product:
    """A sum of products in f32 or i32. Each of `maps` lists an operand's indices, as in "y*2+r,c".

    An epilogue adds a bias along the result's last dimension, and takes the maximum with zero.
    `signs` says how each factor of i8 is widened: `s` with its sign, or `u` with zeros.
    """

    def __init__(
        self,
        maps=("m,k", "k,n", "m,n"),
        element="f32",
        dynamic=False,
        epilogue=False,
        signs="ss",
        **extents,
    ):
        self.maps, self.element, self.extents = maps, element, extents
        self.dynamic, self.epilogue, self.signs = dynamic, epilogue, signs

    def __str__(self):
        return f"{self.maps} {self.element} {self.signs} {self.extents} dynamic={self.dynamic}"

    def _evaluate(self, operand, point):
        """The operand's indices, for a number or an array for each loop."""
        terms = r"(\w)(?:\*(\d+))?"
        return tuple(
            sum(point[loop] * int(times or 1) for loop, times in re.findall(terms, index))
            for index in self.maps[operand].split(",")
        )

    def _shape(self, operand):
        last = {loop: extent - 1 for loop, extent in self.extents.items()}
        return [index + 1 for index in self._evaluate(operand, last)]

    def _type(self, shape, element):
        return f"tensor<{'x'.join([*('?' if self.dynamic else str(n) for n in shape), element])}>"

    @property
    def payload(self):
        a, b = (self._type(self._shape(i), self.element) for i in (0, 1))
        c, bias = self._type(self._shape(2), "f32"), self._type(self._shape(2)[-1:], "f32")
        kept = self.maps[2].split(",")
        maps = ", ".join(f"affine_map<({','.join(self.extents)}) -> ({m})>" for m in self.maps)
        kinds = ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in self.extents)
        product = "%p = arith.mulf %x, %y : f32"
        if self.element != "f32":
            product = f"""%wx = arith.extf %x : {self.element} to f32
            %wy = arith.extf %y : {self.element} to f32
            %p = arith.mulf %wx, %wy : f32"""
        head = f"affine_map<({self.maps[2]}) -> "
        epilogue = f"""%r = linalg.generic {{
              indexing_maps = [{head}({kept[-1]})>, {head}({self.maps[2]})>],
              iterator_types = [{", ".join(['"parallel"'] * len(kept))}]}}
              ins(%bias : {bias}) outs(%sums : {c}) {{
          ^bb0(%x: f32, %sum: f32):
            %zero = arith.constant 0.0 : f32
            %s = arith.addf %sum, %x : f32
            %relu = arith.maximumf %s, %zero : f32
            linalg.yield %relu : f32
          }} -> {c}"""
        text = f"""func.func @f(%a: {a}, %b: {b}, %c: {c}, %bias: {bias}) -> {c} {{
          %sums = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
              ins(%a, %b : {a}, {b}) outs(%c : {c}) {{
          ^bb0(%x: {self.element}, %y: {self.element}, %sum: f32):
            {product}
            %s = arith.addf %sum, %p : f32
            linalg.yield %s : f32
          }} -> {c}
          {epilogue if self.epilogue else ""}
          return {"%r" if self.epilogue else "%sums"} : {c}
        }}"""
        if self.element != "i8":
            return text
        for sign in self.signs:
            text = text.replace("extf", f"ext{sign}i", 1)
        words = {"f32": "i32", "mulf": "muli", "addf": "addi", "maximumf": "maxsi", "0.0": "0"}
        return re.sub("|".join(map(re.escape, words)), lambda word: words[word[0]], text)

    def make_numbers(self):
        """The arguments, which are small integers or any of i8, and the result."""
        generator = np.random.default_rng(1)
        shapes = [*map(self._shape, range(3)), self._shape(2)[-1:]]
        a, b, c, bias = (generator.integers(-3, 4, shape) for shape in shapes)
        narrow, wide = TYPES[self.element], "i4" if self.element == "i8" else "f4"
        if self.element == "i8":
            a, b = (
                generator.integers(0, 256, shape) - 128 * (sign == "s")
                for shape, sign in zip(shapes, self.signs, strict=False)
            )
        loops = "".join(self.extents)
        point = dict(zip(loops, np.indices(self.extents.values(), sparse=True), strict=True))
        factors = np.broadcast_arrays(a[self._evaluate(0, point)], b[self._evaluate(1, point)])
        result = c + np.einsum(f"{loops},{loops}->{self.maps[2].replace(',', '')}", *factors)
        inputs = [a.astype(narrow), b.astype(narrow), c.astype(wide), bias.astype(wide)]
        return inputs, np.maximum(result + bias, 0) if self.epilogue else result
