"""The kernels of the cpu config: random products, the approximations, and the vector code.

GRAFT_SEEDS=FIRST:END runs other seeds, or more.
"""

import ctypes
import math
import mmap
import os
import platform
import random
import re
import sys
import unittest
from pathlib import Path

import numpy as np
from harness import FolderTest, output_of, run
from test_cpu_library import call

IS_X86 = platform.machine() == "x86_64"
HAS_AVX2 = IS_X86 and " avx2 " in Path("/proc/cpuinfo").read_text()
CPUS = ["native"] + ["x86-64-v3"] * HAS_AVX2 + ["x86-64"] * IS_X86
DTYPES = {"f16": "e", "f32": "f", "f64": "d", "i8": "b", "i16": "h", "i32": "i", "i64": "q"}
# The inputs' type, the sums' type, and the op between them.
TYPES = [("f32", "f32", None)] * 5 + [
    ("f64", "f64", None),
    ("f16", "f32", "extf"),
    ("i8", "i32", "extsi"),
    ("i16", "i16", None),
    ("i64", "i64", None),
]
EXTENTS = [1, 2, 3, 5, 8, 13, 16, 17, 31, 32, 48, 50, 64, 97, 130]


def fenced(values, at_end):
    """A copy of `values` next to a page that cannot be touched."""
    page = mmap.PAGESIZE
    room = -(-values.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for offset in (0, page + room):
        assert (
            ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + offset), page, 0) == 0
        )
    first = page + (room - values.nbytes) * at_end
    copy = memory[first : first + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


class Product:
    """A random sum of products. Without some kinds of loop it is a reduction or a transpose."""

    def __init__(self, rng):
        self.rng = rng
        batch, rows, columns, depth = (
            list(letters[: rng.choice(counts)])
            for letters, counts in [
                ("b", [0, 0, 0, 1]),
                ("mp", [0, 1, 1, 1, 1, 2]),
                ("nq", [0, 1, 1, 1, 1, 2]),
                ("kr", [0, 1, 1, 1, 1, 2]),
            ]
        )
        columns = columns or ["n"] * (not rows)
        self.loops, self.depth = batch + rows + columns + depth, depth
        self.extents = {loop: rng.choice(EXTENTS) for loop in self.loops}
        while math.prod(self.extents.values()) > 1_000_000:
            self.extents[rng.choice(self.loops)] = rng.choice(EXTENTS[:5])
        self.dynamic = (
            {x for x in self.loops if rng.random() < 0.7} if rng.random() < 0.3 else set()
        )
        self.a, self.b, self.c = (
            rng.sample(loops, len(loops)) if rng.random() < 0.35 else loops
            for loops in (batch + rows + depth, batch + depth + columns, batch + rows + columns)
        )
        # As in a convolution, one dimension of A goes by a row and a step of the depth.
        self.stride = rng.choice([0, 0, 0, 1, 2]) if rows and depth and not self.dynamic else 0
        if self.stride:
            self.a = [loop for loop in self.a if loop != "k"]
        self.narrow, self.wide, self.extend = rng.choice(TYPES)
        self.fills, self.has_epilogue = rng.random() < 0.6, rng.random() < 0.5

    def shape(self, loops):
        extents = dict(self.extents)
        if self.stride and loops is self.a:
            extents["m"] = (extents["m"] - 1) * self.stride + extents["k"]
        return [extents[loop] for loop in loops]

    def type(self, loops, element):
        sizes = zip(loops, self.shape(loops), strict=True)
        return (
            f"tensor<{''.join('?x' if x in self.dynamic else f'{n}x' for x, n in sizes)}{element}>"
        )

    def text(self, name):
        def maps(loops, *operands):
            each = (f"affine_map<({', '.join(loops)}) -> ({', '.join(x)})>" for x in operands)
            kinds = ('"reduction"' if x in self.depth else '"parallel"' for x in loops)
            return f"{{indexing_maps = [{', '.join(each)}], iterator_types = [{', '.join(kinds)}]}}"

        narrow, wide, kind = self.narrow, self.wide, self.wide[0]
        a, b, c = self.type(self.a, narrow), self.type(self.b, narrow), self.type(self.c, wide)
        bias = self.type(self.c[-1:], wide)
        window = [f"m * {self.stride} + k" if x == "m" and self.stride else x for x in self.a]
        x, y, extend = "%x", "%y", ""
        if self.extend:
            x, y = "%u", "%v"
            extend = f"""%u = arith.{self.extend} %x : {narrow} to {wide}
                %v = arith.{self.extend} %y : {narrow} to {wide}"""
        return f"""func.func @{name}(%a: {a}, %b: {b}, %c: {c}, %bias: {bias}) -> {c} {{
          %three = arith.constant {"3.0" if kind == "f" else "3"} : {wide}
          %filled = linalg.fill ins(%three : {wide}) outs(%c : {c}) -> {c}
          %sums = linalg.generic {maps(self.loops, window, self.b, self.c)}
              ins(%a, %b : {a}, {b}) outs({"%filled" if self.fills else "%c"} : {c}) {{
            ^bb0(%x: {narrow}, %y: {narrow}, %sum: {wide}):
              {extend}
              %product = arith.mul{kind} {x}, {y} : {wide}
              %next = arith.add{kind} %sum, %product : {wide}
              linalg.yield %next : {wide}
          }} -> {c}
          %clipped = linalg.generic {maps(self.c, self.c, self.c[-1:], self.c)}
              ins(%sums, %bias : {c}, {bias}) outs(%c : {c}) {{
            ^bb0(%sum: {wide}, %x: {wide}, %old: {wide}):
              %next = arith.add{kind} %sum, %x : {wide}
              %most = arith.{"maximumf" if kind == "f" else "maxsi"} %next, %three : {wide}
              linalg.yield %most : {wide}
          }} -> {c}
          return {"%clipped" if self.has_epilogue else "%sums"} : {c}
        }}"""

    def check(self, function):
        """Small whole numbers make every order of summing exact."""
        numbers = np.random.default_rng(self.rng.getrandbits(32))
        operands = [self.a, self.b, self.c, self.c[-1:], self.c]
        elements = [self.narrow] * 2 + [self.wide] * 3
        arrays = [
            fenced(
                numbers.integers(-3, 4, self.shape(x)).astype(DTYPES[t]), self.rng.random() < 0.8
            )
            for x, t in zip(operands, elements, strict=True)
        ]
        arguments = []
        for array, loops in zip(arrays, operands, strict=True):
            arguments += [array, *(self.extents[x] for x in loops if x in self.dynamic)]
        a, b, c, bias = (x.astype("d") for x in arrays[:4])
        assert call(function, *arguments) == 0

        letters = "".join(self.a)
        if self.stride:
            axis = self.a.index("m")
            windows = np.lib.stride_tricks.sliding_window_view(a, self.extents["k"], axis)
            a, letters = windows[(slice(None),) * axis + (np.s_[:: self.stride],)], letters + "k"
        sums = np.einsum(f"{letters},{''.join(self.b)}->{''.join(self.c)}", a, b)
        sums = sums + (3 if self.fills else c)
        expected = np.maximum(sums + bias, 3) if self.has_epilogue else sums
        np.testing.assert_array_equal(arrays[4], expected)


def elementwise(op, element):
    return f"""func.func @{op}_{element}(%x: tensor<?x{element}>) -> tensor<?x{element}> {{
      %y = math.{op} %x : tensor<?x{element}>
      return %y : tensor<?x{element}>
    }}"""


def named(op, *shapes, attributes=""):
    *inputs, result = (f"tensor<{shape}xf32>" for shape in shapes)
    names = [f"%in{i}" for i in range(len(inputs))]
    arguments = "".join(f"{name}: {kind}, " for name, kind in zip(names, inputs, strict=True))
    operands = f"ins({', '.join(names)} : {', '.join(inputs)}) outs(%out : {result})"
    return f"""func.func @f({arguments}%out: {result}) -> {result} {{
      %r = linalg.{op} {operands} {attributes or f"-> {result}"}
      return %r : {result}
    }}"""


class Kernels(FolderTest):
    def load(self, text, name, **params):
        path = self.folder / f"{name}.so"
        settings = (f"--set={key}={value}" for key, value in params.items())
        output_of("graft-opt", "--config=cpu", *settings, "-o", path, stdin=text)
        return ctypes.CDLL(path)

    def test_random_products(self):
        for seed in range(*map(int, os.environ.get("GRAFT_SEEDS", "0:6").split(":"))):
            rng = random.Random(seed)
            params = {"cpu": CPUS[seed % len(CPUS)], "threads": rng.choice([1, 1, 2, 3, 0])}
            if rng.random() < 0.7:
                params |= {
                    "tile_rows": rng.choice([0, 0, 1, 5, 8]),
                    "tile_vectors": rng.choice([0, 0, 1, 3]),
                    "block_columns": rng.choice([0, 1, 64]),
                    "block_depth": rng.choice([0, 7, 16, 40]),
                    "unroll": rng.choice([0, 1, 3]),
                }
            cases = [Product(rng) for _ in range(8)]
            text = "\n".join(case.text(f"f{i}") for i, case in enumerate(cases))
            library = self.load(text, seed, **params)
            for i, case in enumerate(cases):
                with self.subTest(seed=seed, params=params, sizes=case.extents, ir=case.text("f")):
                    case.check(library[f"f{i}"])

    def test_empty_products(self):
        library = self.load(named("matmul", "?x?", "?x?", "?x?"), "empty", threads=2)
        for m, n, k in [(0, 5, 5), (5, 0, 5), (5, 5, 0)]:
            arrays = [np.ones(shape, "f") for shape in [(m, k), (k, n), (m, n)]]
            arrays.append(np.zeros((m, n), "f"))
            self.assertEqual(call(library.f, *(x for a in arrays for x in (a, *a.shape))), 0)
            np.testing.assert_array_equal(arrays[3], arrays[2])

    def test_a_product_in_a_loop_is_a_kernel(self):
        square = "tensor<32x32xf32>"
        text = f"""func.func @f(%x: {square}, %w: {square}, %n: index) -> {square} {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %last = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> {square} {{
            %next = linalg.matmul ins(%h, %w : {square}, {square}) outs(%x : {square}) -> {square}
            scf.yield %next : {square}
          }}
          %r = linalg.matmul ins(%last, %w : {square}, {square}) outs(%x : {square}) -> {square}
          return %r : {square}
        }}"""
        kernels = output_of("graft-opt", "--config=cpu", "--stop-after=kernels", stdin=text)
        self.assertNotIn("linalg.", kernels)
        x, w = np.random.default_rng(0).integers(-1, 2, (2, 32, 32)).astype("f")
        result = np.empty_like(x)
        self.assertEqual(call(self.load(text, "loop").f, x, w, 2, result), 0)
        np.testing.assert_array_equal(result, ((x @ w + x) @ w + x) @ w + x)

    def test_an_ordered_reduction_takes_its_neighbours(self):
        text = """!v = tensor<300xi32>
        func.func @f(%x: tensor<70x300xi32>, %y: !v) -> !v {
          %one = arith.constant 1 : i32
          %ones = linalg.fill ins(%one : i32) outs(%y : !v) -> !v
          %last = linalg.reduce ins(%x : tensor<70x300xi32>) outs(%ones : !v) dimensions = [0]
            (%next: i32, %sofar: i32) {
              %difference = arith.subi %next, %sofar : i32
              linalg.yield %difference : i32
            }
          %r = linalg.mul ins(%last, %y : !v, !v) outs(%y : !v) -> !v
          return %r : !v
        }"""
        kernels = output_of("graft-opt", "--config=cpu", "--stop-after=kernels", stdin=text)
        self.assertEqual(kernels.count("call @"), 1)
        x = np.random.default_rng(0).integers(-99, 99, (70, 300), "i")
        result = np.empty(300, "i")
        self.assertEqual(call(self.load(text, "ordered").f, x, x[0], result), 0)
        np.testing.assert_array_equal(result, (x[1::2].sum(0) - x[::2].sum(0) + 1) * x[0])

    def test_later_calls_take_no_page_faults(self):
        square = "tensor<384x384xf32>"
        steps = "".join(
            f"%h{i + 1} = linalg.matmul ins(%h{i}, %h0 : {square}, {square})"
            f" outs(%h0 : {square}) -> {square}\n"
            for i in range(4)
        )
        path = self.folder / "k.so"
        text = f"func.func @f(%h0: {square}) -> {square} {{ {steps} return %h4 : {square} }}"
        output_of("graft-opt", "--config=cpu", "-o", path, stdin=text)
        # In a new process, since any large block that was freed before would hide them.
        program = f"""if True:
            import ctypes, resource
            f, x, y = ctypes.CDLL({str(path)!r}).f, *((ctypes.c_float * 384**2)() for _ in "xy")
            for _ in range(4):
                before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
                assert f(x, y) == 0
            print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)"""
        self.assertLess(int(output_of(sys.executable, "-c", program)), 20)

    def test_a_softmax_whose_sum_has_no_reciprocal(self):
        library = self.load(
            """!t = tensor<4x2xf32>
        func.func @f(%x: !t) -> !t {
          %powers = math.exp %x : !t
          %zeros = arith.constant 0.0 : f32
          %rows = tensor.empty() : tensor<4xf32>
          %start = linalg.fill ins(%zeros : f32) outs(%rows : tensor<4xf32>) -> tensor<4xf32>
          %sums = linalg.reduce {arith.addf} ins(%powers : !t) outs(%start : tensor<4xf32>)
            dimensions = [1]
          %spread = linalg.broadcast ins(%sums : tensor<4xf32>) outs(%x : !t) dimensions = [1]
          %y = arith.divf %powers, %spread : !t
          return %y : !t
        }""",
            "softmax",
        )
        x = np.float32([[-100, -100], [87.9, 87.9], [-np.inf, -np.inf], [0, 99]])
        y = np.empty_like(x)
        self.assertEqual(call(library.f, x, y), 0)
        np.testing.assert_allclose(y, [[0.5, 0.5], [0.5, 0.5], [np.nan] * 2, [0, np.nan]], 1e-6)

    def test_approximations(self):
        exact = {"exp": np.exp, "log": np.log, "tanh": np.tanh}
        cases = [(op, f, element) for op, f in exact.items() for element in ("f16", "f32", "f64")]
        cases.append(("erf", lambda x: np.vectorize(math.erf)(x.astype("d")), "f32"))
        text = "".join(elementwise(op, element) for op, _, element in cases)
        rng = np.random.default_rng(0)
        for cpu in {CPUS[0], CPUS[-1]}:
            library = self.load(text, cpu, cpu=cpu)
            for op, function, element in cases:
                with self.subTest(cpu=cpu, op=op, element=element), np.errstate(all="ignore"):
                    dtype = np.dtype(DTYPES[element])
                    parts = [np.frombuffer(rng.bytes(40_000 * dtype.itemsize), dtype)]
                    parts += [rng.uniform(-end, end, 20_000) for end in (1, 5, 110, 750)]
                    parts.append([0, -0.0, 1, np.inf, -np.inf, np.nan, np.finfo(dtype).tiny / 8])
                    x = np.concatenate(parts).astype(dtype)
                    y = np.empty_like(x)
                    self.assertEqual(call(library[f"{op}_{element}"], x, len(x), y, len(y)), 0)
                    true = function(x.astype(np.longdouble))
                    rounded = true.astype(dtype)
                    finite, number = np.isfinite(rounded), ~np.isnan(rounded)
                    np.testing.assert_array_equal(y[~finite], rounded[~finite])
                    np.testing.assert_array_equal(np.signbit(y[number]), np.signbit(true[number]))
                    errors = abs(y - true)[finite] / np.spacing(abs(rounded[finite]))
                    self.assertLess(errors.max(), 3)

    @unittest.skipUnless(IS_X86, "names x86 CPUs")
    def test_code_is_vectorized(self):
        window = "{strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}"
        cases = [
            (named("matvec", "99x999", "999", "99"), "fadd"),
            (named("vecmat", "99", "99x999", "999"), "fadd"),
            (named("reduce {arith.addf}", "?x?", "?", attributes="dimensions = [1]"), "fadd"),
            (named("reduce {arith.mulf}", "?x?", "?", attributes="dimensions = [0]"), "fmul"),
            (named("transpose", "99x70", "70x99", attributes="permutation = [1, 0]"), "shuffle"),
            (named("softmax dimension(1)", "9x999", "9x999"), "fmul"),
            (named(f"pooling_nchw_sum {window}", "1x3x65x65", "3x3", "1x3x32x32"), "fadd"),
            (named("depthwise_conv_2d_nhwc_hwc", "1x9x9x32", "3x3x32", "1x7x7x32"), "fmul"),
            (elementwise("erf", "f32"), "fmul"),
        ]
        for text, instruction in cases:
            with self.subTest(text):
                flags = "--config=cpu", "--set=cpu=x86-64-v3", "--emit=llvm"
                code = output_of("graft-opt", *flags, stdin=text)
                self.assertRegex(code, rf"= {instruction}[a-z ]* <(8|16|32) x float>")
                self.assertNotRegex(code, r"masked\.(gather|scatter)|@llvm\.exp\.|@erff")

    @unittest.skipUnless(IS_X86, "names x86 CPUs")
    def test_tile_stays_in_registers(self):
        text = named("matmul", "600x1024", "1024x768", "600x768")
        for cpu, register, least in [("haswell", "ymm", 12), ("skylake-avx512", "zmm", 24)]:
            path = self.folder / "k.o"
            flags = "--config=cpu", f"--set=cpu={cpu}", "--emit=object"
            output_of("graft-opt", *flags, "-o", path, stdin=text)
            blocks = re.split(r"\tj\w+\t", output_of("llvm-objdump", "-d", path))
            hottest = max(blocks, key=lambda block: block.count("vfmadd"))
            sums = set(re.findall(rf"vfmadd\w+\t.*, %({register}\d+)", hottest))
            self.assertGreaterEqual(len(sums), least)
            self.assertNotRegex(hottest, r"mm\d+, -?\w*\(%r[sb]p\)|vmulps")

    def test_sizes_out_of_range(self):
        text = named("matmul", "8x8", "8x8", "8x8")
        for setting in ("tile_rows=33", "block_depth=-1", "threads=-1"):
            result = run("graft-opt", "--config=cpu", f"--set={setting}", stdin=text)
            self.assert_fails(result, setting.partition("=")[0])


if __name__ == "__main__":
    unittest.main()
