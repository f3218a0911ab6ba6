"""The cuda config's kernels compute the right numbers, with threads in either order.

The inputs are small integers, so every sum is exact whatever its order.
"""

import itertools
import json
import operator
import unittest

import numpy as np
from harness import FolderTest, output_of

TYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i8": "i1", "i32": "i4"}


def tensor(*shape, element="f32"):
    return "tensor<" + "x".join(map(str, [*shape, element])) + ">"


def function(arguments, result, body):
    listed = ", ".join(f"%{name}: {kind}" for name, kind in arguments.items())
    return f"func.func @f({listed}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"


def contraction(name, a, b, c, lhs="%a", rhs="%b", init="%c"):
    return f"linalg.{name} ins({lhs}, {rhs} : {a}, {b}) outs({init} : {c}) -> {c}"


def zeros(name, kind):
    return f"""%{name}.0 = arith.constant 0.0 : f32
    %{name}.e = tensor.empty() : {kind}
    %{name} = linalg.fill ins(%{name}.0 : f32) outs(%{name}.e : {kind}) -> {kind}"""


def product(a, b, m, n, k):
    columns = [b[j::n] for j in range(n)]
    rows = [a[i * k : i * k + k] for i in range(m)]
    return [sum(x * y for x, y in zip(r, c, strict=True)) for r in rows for c in columns]


def transposed(a, columns):
    return [x for j in range(columns) for x in a[j::columns]]


def plus(a, b):
    return [x + y for x, y in zip(a, itertools.cycle(b))]


class Numbers(FolderTest):
    def check(self, payload, expected, *settings, kernels=1):
        source, output = self.write("f.mlir", payload), self.folder / "result.npy"
        flags = [source, "--config=cuda", *(f"--set={setting}" for setting in settings)]
        output_of("graft-opt", *flags, "--emit=llvm", "-o", self.folder / "f.ll")
        description = json.loads((self.folder / "f.json").read_text())
        self.assertEqual(len(description["kernels"]), kernels)
        generator = np.random.default_rng(1)
        inputs = []
        for i, argument in enumerate(description["functions"][0]["arguments"]):
            values = generator.integers(-3, 4, argument["shape"] or ())
            np.save(self.folder / f"{i}.npy", values.astype(TYPES[argument["element_type"]]))
            flags.append(f"--input={self.folder}/{i}.npy")
            inputs.append(values.ravel().tolist())
        output_of("graft-run", *flags, "--device=sim", f"--output={output}")
        np.testing.assert_array_equal(np.load(output).ravel(), expected(*inputs))

    def check_matmul(self, m, n, k, *settings, inputs="f32", sums="f32"):
        a, b, c = (
            tensor(m, k, element=inputs),
            tensor(k, n, element=inputs),
            tensor(m, n, element=sums),
        )
        payload = function({"a": a, "b": b, "c": c}, c, "%r = " + contraction("matmul", a, b, c))
        self.check(payload, lambda a, b, c: plus(product(a, b, m, n, k), c), *settings)

    def test_shapes(self):
        for shape in ((128, 128, 32), (130, 100, 70), (1, 1, 1), (3, 67, 16), (129, 1, 17)):
            with self.subTest(shape):
                self.check_matmul(*shape)

    def test_tile_sizes(self):
        names = ("tile_m", "tile_n", "tile_k", "thread_m", "thread_n")
        for sizes in ((32, 32, 8, 4, 4), (15, 14, 5, 5, 2), (8, 8, 1, 1, 1), (4, 4, 4, 4, 4)):
            with self.subTest(sizes):
                self.check_matmul(37, 45, 19, *map("{}={}".format, names, sizes))

    def test_element_types(self):
        for inputs, sums in (("f64", "f64"), ("f16", "f32"), ("i32", "i32"), ("i8", "i32")):
            with self.subTest(inputs):
                self.check_matmul(20, 70, 33, inputs=inputs, sums=sums)

    def test_elements_of_less_than_a_byte(self):
        a, c = tensor(9, 9, element="i8"), tensor(9, 9, element="i4")
        payload = function({"a": a, "c": c}, c, "%r = " + contraction("matmul", a, a, c, rhs="%a"))
        source = self.write("f.mlir", payload)
        output_of("graft-run", source, "--config=cuda", "--device=sim", "--check")

    def test_batch(self):
        a, b, c = tensor(3, 9, 20), tensor(3, 20, 70), tensor(3, 9, 70)
        body = zeros("c", c) + "\n%r = " + contraction("batch_matmul", a, b, c)
        self.check(
            function({"a": a, "b": b}, c, body),
            lambda a, b: [
                x for i in range(3) for x in product(a[180 * i :], b[1400 * i :][:1400], 9, 70, 20)
            ],
        )

    def test_two_reduction_loops(self):
        a, b, c = tensor(2, 9, 20), tensor(2, 20, 7), tensor(9, 7)
        body = zeros("c", c) + "\n%r = " + contraction("batch_reduce_matmul", a, b, c)
        self.check(
            function({"a": a, "b": b}, c, body),
            lambda a, b: plus(product(a, b[:140], 9, 7, 20), product(a[180:], b[140:], 9, 7, 20)),
        )

    def test_matrix_times_vector(self):
        a, b, c = tensor(70, 33), tensor(33), tensor(70)
        payload = function({"a": a, "b": b, "c": c}, c, "%r = " + contraction("matvec", a, b, c))
        self.check(payload, lambda a, b, c: plus(product(a, b, 70, 1, 33), c))

    def test_generic_with_transposed_operands_and_the_reduction_first(self):
        a, b, c = tensor(21, 30), tensor(70, 21), tensor(30, 70)
        body = f"""%r = linalg.generic {{
            indexing_maps = [affine_map<(k, n, m) -> (k, m)>, affine_map<(k, n, m) -> (n, k)>,
                             affine_map<(k, n, m) -> (m, n)>],
            iterator_types = ["reduction", "parallel", "parallel"]}}
            ins(%a, %b : {a}, {b}) outs(%c : {c}) {{
          ^bb0(%x: f32, %y: f32, %sum: f32):
            %p = arith.mulf %y, %x : f32
            %s = arith.addf %p, %sum : f32
            linalg.yield %s : f32
        }} -> {c}"""
        self.check(
            function({"a": a, "b": b, "c": c}, c, body),
            lambda a, b, c: plus(product(transposed(a, 30), transposed(b, 21), 30, 70, 21), c),
        )

    def test_epilogue_with_a_broadcast_a_fork_a_scalar_and_a_transpose(self):
        a, b, c, t = tensor(30, 21), tensor(21, 70), tensor(30, 70), tensor(70, 30)
        body = f"""{zeros("c", c)}
        %m = {contraction("matmul", a, b, c)}
        %wide = linalg.broadcast ins(%bias : {tensor(70)}) outs(%c.e : {c}) dimensions = [0]
        %x = linalg.add ins(%m, %wide : {c}, {c}) outs(%c.e : {c}) -> {c}
        %floor = linalg.fill ins(%least : f32) outs(%c.e : {c}) -> {c}
        %y = linalg.max ins(%x, %floor : {c}, {c}) outs(%c.e : {c}) -> {c}
        %z = linalg.mul ins(%x, %y : {c}, {c}) outs(%c.e : {c}) -> {c}
        %t = tensor.empty() : {t}
        %r = linalg.transpose ins(%z : {c}) outs(%t : {t}) permutation = [1, 0]"""
        self.check(
            function({"a": a, "b": b, "bias": tensor(70), "least": "f32"}, t, body),
            lambda a, b, bias, least: transposed(
                [x * max(x, *least) for x in plus(product(a, b, 30, 70, 21), bias)], 70
            ),
        )

    def test_epilogue_that_multiplies_and_adds(self):
        a = tensor(9, 9)
        body = f"""%m = {contraction("matmul", a, a, a)}
        %r = linalg.generic {{indexing_maps = [#id, #id, #id],
                             iterator_types = ["parallel", "parallel"]}}
            ins(%a, %b : {a}, {a}) outs(%m : {a}) {{
          ^bb0(%x: f32, %y: f32, %sum: f32):
            %p = arith.mulf %x, %y : f32
            %s = arith.addf %sum, %p : f32
            linalg.yield %s : f32
        }} -> {a}"""
        self.check(
            "#id = affine_map<(m, n) -> (m, n)>\n" + function({"a": a, "b": a, "c": a}, a, body),
            lambda a, b, c: plus(plus(product(a, b, 9, 9, 9), c), map(operator.mul, a, b)),
        )

    def test_batch_of_matrices_times_vectors(self):
        a, b, c = tensor(3, 5, 7), tensor(3, 7), tensor(3, 5)
        body = zeros("c", c) + "\n%r = " + contraction("batch_matvec", a, b, c)
        self.check(
            function({"a": a, "b": b}, c, body),
            lambda a, b: [
                x for i in range(3) for x in product(a[35 * i :], b[7 * i :][:7], 5, 1, 7)
            ],
        )

    def test_reshaped_input_and_an_epilogue_that_reads_indices(self):
        a, b, c = tensor(128, 16), tensor(16, 64), tensor(128, 64)
        body = f"""{zeros("c", c)}
        %a = tensor.expand_shape %flat [[0, 1]] output_shape [128, 16] : {tensor(2048)} into {a}
        %m = {contraction("matmul", a, b, c)}
        %r = linalg.generic {{indexing_maps = [affine_map<(m, n) -> (m, n)>],
                             iterator_types = ["parallel", "parallel"]}} outs(%m : {c}) {{
          ^bb0(%x: f32):
            %row = linalg.index 0 : index
            %column = linalg.index 1 : index
            %kept = arith.cmpi ule, %column, %row : index
            %y = arith.select %kept, %x, %c.0 : f32
            linalg.yield %y : f32
        }} -> {c}"""
        self.check(
            function({"flat": tensor(2048), "b": b}, c, body),
            lambda a, b: [
                x * (i % 64 <= i // 64) for i, x in enumerate(product(a, b, 128, 64, 16))
            ],
        )

    def test_two_layers_with_a_constant(self):
        for m, n in ((10, 70), (128, 64)):
            a, b, h = tensor(m, 5), tensor(5, n), tensor(m, n)
            w = tensor(n, n)
            body = f"""{zeros("c", h)}
            %w = arith.constant dense<2.0> : {w}
            %m = {contraction("matmul", a, b, h)}
            %h = linalg.max ins(%m, %c : {h}, {h}) outs(%c.e : {h}) -> {h}
            %r = {contraction("matmul", h, w, h, lhs="%h", rhs="%w")}"""
            self.check(
                function({"a": a, "b": b}, h, body),
                lambda a, b, m=m, n=n: product(
                    [max(x, 0) for x in product(a, b, m, n, 5)], [2] * n * n, m, n, n
                ),
                kernels=2,
            )


if __name__ == "__main__":
    unittest.main()
