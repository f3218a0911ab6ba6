"""examples/c-backend, built and installed by its tutorial, and then put to work."""

import ctypes
import os
import shutil
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import BUILD, SOURCE, FolderTest, output_of, run
from tutorials import follow

UNARY = """func.func @f(%x: tensor<{n}x{0}>) -> tensor<{n}x{1}> {{
  %y = {op} %x : tensor<{n}x{0}> to tensor<{n}x{1}>
  return %y : tensor<{n}x{1}>
}}"""
INTEGER_OPS = """addi subi muli andi ori xori maxsi minsi maxui minui divsi divui remsi remui
    ceildivsi ceildivui floordivsi"""
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_OPS = "addf subf mulf divf remf maximumf minimumf"
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"


def every_op(element, ops, compare, predicates, bits):
    """A function that gives each result as an integer, which --check compares exactly."""
    operand, lines, types = f"tensor<?x{element}>", [], []
    for op in ops.split():
        lines.append(f"%v{len(types)} = arith.{op} %a, %b : {operand}")
        types.append(f"tensor<?x{bits}>")
        value = f"%v{len(types) - 1}"
        if element == bits:
            lines.append(f"%r{len(types) - 1} = arith.ori {value}, {value} : {operand}")
        else:
            # The bits of a NaN are not defined.
            lines.append(f"{value}_nan = arith.cmpf uno, {value}, {value} : {operand}")
            lines.append(
                f"{value}_ = arith.select {value}_nan, %a, {value} : tensor<?xi1>, {operand}"
            )
            lines.append(f"%r{len(types) - 1} = arith.bitcast {value}_ : {operand} to {types[-1]}")
    for predicate in predicates.split():
        lines.append(f"%r{len(types)} = arith.{compare} {predicate}, %a, %b : {operand}")
        types.append("tensor<?xi1>")
    results, listed = ", ".join(f"%r{i}" for i in range(len(types))), ", ".join(types)
    body = "\n".join(lines)
    head = f"func.func @f(%a: {operand}, %b: {operand}) -> ({listed})"
    return f"{head} {{\n{body}\nreturn {results} : {listed}\n}}"


class CBackend(FolderTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        output_of("cmake", "--install", BUILD, "--prefix", folder / "graft")
        cls.bin = folder / "graft/bin"
        flags = "-Wall -Wextra -Wno-unused-parameter -Werror"
        path = f"{cls.bin}:{os.environ['PATH']}"
        follow("c-backend.md", folder, {"PATH": path, "CXX": "clang++", "CXXFLAGS": flags})

    def graft(self, tool, *flags, **options):
        flags = ("--config=portable-c", "--set=cflags=-O0 -pedantic-errors", *flags)
        return run(self.bin / tool, *flags, cwd=self.folder, **options)

    def check(self, *flags, **options):
        result = self.graft("graft-run", "--check", *flags, **options)
        self.assertEqual(result.returncode, 0, result.stderr)

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / name, array)
        return [f"--input={name}.npy" for name in arrays]

    def test_payloads(self):
        for file in sorted((SOURCE / "test/payloads").glob("*.mlir")):
            if file.stem != "complex":
                with self.subTest(file.stem):
                    self.check(file)

    def test_arithmetic_at_the_edges(self):
        floats = [0.0, -0.0, 1.0, -2.5, 6e-8, 65504.0, np.inf, -np.inf, np.nan]
        for element, kind, values, *ops in (
            ("i8", np.int8, [-127, -3, -1, 1, 2, 127], INTEGER_OPS, "cmpi", INTEGER_PREDICATES),
            ("i64", np.int64, [1 - 2**63, -1, 7, 2**62], INTEGER_OPS, "cmpi", INTEGER_PREDICATES),
            ("f16", np.float16, floats, FLOAT_OPS, "cmpf", FLOAT_PREDICATES),
            ("f32", np.float32, floats, FLOAT_OPS, "cmpf", FLOAT_PREDICATES),
        ):
            with self.subTest(element):
                a, b = (side.ravel().astype(kind) for side in np.meshgrid(values, values))
                payload = every_op(element, *ops, "i" + element[1:])
                self.check("-", *self.save(a=a, b=b), stdin=payload)

    def test_halves_round_as_in_numpy(self):
        halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
        # Each number, the tie above it, and the neighbours of that tie.
        with np.errstate(all="ignore"):
            exact = halves.astype(np.float64)
            ties = (exact + np.roll(exact, -1)) / 2
            doubles = np.r_[exact, ties, np.nextafter(ties, 0), 65519.9, 65520, -1e300, 1e-300]
            cases = (
                ("arith.extf", "f16", "f64", halves, exact),
                ("arith.truncf", "f64", "f16", doubles, doubles.astype(np.float16)),
            )
        for op, source, result, given, expected in cases:
            payload = UNARY.format(source, result, op=op, n=len(given))
            ran = self.graft("graft-run", "-", *self.save(x=given), "--output=y.npy", stdin=payload)
            self.assertEqual(ran.returncode, 0, ran.stderr)
            np.testing.assert_array_equal(np.load(self.folder / "y.npy"), expected)

    def test_statuses(self):
        self.graft("graft-opt", SOURCE / "examples/matmul_relu.mlir", "-o", "k.c")
        output_of("cc", "-shared", "-fPIC", "k.c", "-o", "k.so", cwd=self.folder)
        function = ctypes.CDLL(self.folder / "k.so").matmul_relu
        pointer, extent = ctypes.c_void_p, ctypes.c_int64
        function.argtypes = [pointer, extent, pointer, pointer, extent]
        arrays = [np.ones(6, np.float32) for _ in range(3)]
        x, w, y = (array.ctypes.data for array in arrays)
        for status, *arguments in (
            (0, x, 2, w, y, 2),
            (0, None, 0, w, None, 0),
            (1, None, 2, w, y, 2),
            (1, x + 1, 1, w, y, 1),
            (2, x, -1, w, y, -1),
            (2, x, 2, w, y, 1),
        ):
            self.assertEqual(function(*arguments), status, arguments)
        self.assertEqual(list(arrays[2]), [3, 3, 3, 3, 1, 1])

    def test_refusals(self):
        opening = "func.func private @g()\nfunc.func @f(%c: i1, %m: memref<f32>) {\n"
        for body, *words in (
            ("call @g() : () -> ()", "<stdin>:3:", "cannot write 'func.call'"),
            ('cf.assert %c, "no"', "the call failed: an assertion of the payload failed"),
            (
                "%v = vector.load %m[] : memref<f32>, vector<f32>\nvector.print %v : vector<f32>",
                "of the type 'vector<f32>'",
            ),
        ):
            with self.subTest(body):
                payload = f"{opening}{body}\nreturn\n}}"
                result = self.graft("graft-run", "-", "--input=0", "--input=0", stdin=payload)
                self.assert_fails(result, *words)
        for payload, words in (
            ("func.func @f(%z: memref<complex<f32>>) { return }", "cannot pass"),
            ("memref.global @elsewhere : memref<f32>", "all of them given"),
        ):
            self.assert_fails(self.graft("graft-opt", stdin=payload), words)
        chip = self.write("c.yaml", "{version: 1, target: {kind: c, chip: z80}}")
        self.assert_fails(run(self.bin / "graft-opt", f"--config={chip}"), "takes no chip")

    def test_a_compiler_that_is_missing_or_fails(self):
        payload = SOURCE / "examples/matmul_relu.mlir"
        for tool in ("graft-run", "graft-tune"):
            result = self.graft(tool, payload, env={"PATH": self.folder, "CC": ""})
            self.assert_fails(result, "needs a C compiler, and cannot find 'cc'; install one")
        result = self.graft("graft-run", payload, env={"CC": shutil.which("false")})
        self.assert_fails(result, "failed with the cflags '-O0")
        result = self.graft("graft-run", payload, "--set=cflags=-fvisibility=hidden")
        self.assert_fails(result, "cannot load the code: undefined symbol")


if __name__ == "__main__":
    unittest.main()
