"""Objects and libraries of the cpu target, called as programs call them."""

import ctypes
import platform
import re
import shutil
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
from harness import PACKAGE, SOURCE, FolderTest, output_of, run

EXAMPLES = SOURCE / "examples"
CC = shutil.which("cc") or shutil.which("clang")
IS_X86 = platform.machine() == "x86_64"
POINTER, EXTENTS, MEMORY, ASSERTION, CPU = 1, 2, 3, 4, 7

MATMUL = """
!t = tensor<?x?xf32>
func.func @mm(%a: !t, %b: !t, %c: !t) -> !t {
  %r = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  return %r : !t
}"""

# Holds one temporary while it allocates another, and fails in a function of its own.
FAILING = """
func.func private @check(%ok: i1) attributes {no_inline} {
  cf.assert %ok, "not ok"
  return
}
func.func @f(%n: index, %ok: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %a = memref.alloca() : memref<4000000xf32>
  memref.store %one, %a[%c0] : memref<4000000xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  memref.store %one, %b[%c0] : memref<?xf32>
  call @check(%ok) : (i1) -> ()
  %x = memref.load %a[%c0] : memref<4000000xf32>
  %y = memref.load %b[%c0] : memref<?xf32>
  %sum = arith.addf %x, %y : f32
  return %sum : f32
}"""

PARALLEL = """
func.func @f(%x: memref<?xi64>, %limit: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %n = memref.dim %x, %c0 : memref<?xi64>
  scf.forall (%i) in (%n) {
    %own = memref.alloc(%n) : memref<?xi64>
    %v = arith.index_cast %i : index to i64
    memref.store %v, %own[%i] : memref<?xi64>
    %ok = arith.cmpi slt, %v, %limit : i64
    cf.assert %ok, "past the limit"
    %w = memref.load %own[%i] : memref<?xi64>
    memref.store %w, %x[%i] : memref<?xi64>
  }
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i64 {
    %v = memref.load %x[%i] : memref<?xi64>
    scf.reduce(%v : i64) {
    ^bb0(%a: i64, %b: i64):
      %s = arith.addi %a, %b : i64
      scf.reduce.return %s : i64
    }
  }
  return %sum : i64
}"""


DOUBLE = """
func.func @f(%x: tensor<40000xf32>) -> tensor<40000xf32> attributes {llvm.emit_c_interface} {
  %y = arith.addf %x, %x : tensor<40000xf32>
  return %y : tensor<40000xf32>
}"""

# Exits with the status of a call, or with 99 for a wrong result.
CALL_DOUBLE = """
#include "k.h"
static float x[40000], y[40000];
static int check(void) {
  x[39999] += 1;
  int status = f(x, y);
  return status ? status : 99 * (y[39999] != 2 * x[39999]);
}"""

# Each process calls, forks, and calls again. Then it forks without the second library.
FORKS = """
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
static int in_child(int (*work)(void)) {
  int status = 0;
  if (fork() == 0) {
    alarm(60);
    _exit(work());
  }
  return wait(&status) < 0 || status;
}
static int child(void) { return check() || in_child(check) || check(); }
int main(int argc, char **argv) {
  return check() || in_child(child) || check() ||
         dlclose(dlopen(argv[1], RTLD_NOW)) || in_child(check);
}"""


def call(function, *operands):
    """Passes an array as its pointer, and an int as 64 bits."""
    kinds = {np.ndarray: lambda x: ctypes.c_void_p(x.ctypes.data), int: ctypes.c_int64}
    return function(*(kinds.get(type(x), lambda same: same)(x) for x in operands))


def with_extents(*arrays):
    return [part for array in arrays for part in (array, *array.shape)]


def unary(name, source, target, op):
    return f"""func.func @{name}(%x: tensor<?x{source}>) -> tensor<?x{target}> {{
      %y = {op} %x : tensor<?x{source}> to tensor<?x{target}>
      return %y : tensor<?x{target}>
    }}"""


class Library(FolderTest):
    def build(self, text, *flags, name="k.so"):
        kind = "shared" if name.endswith(".so") else "object"
        path = self.folder / name
        output_of("graft-opt", "--config=cpu", f"--emit={kind}", *flags, "-o", path, stdin=text)
        return path

    def load(self, text, *flags):
        return ctypes.CDLL(self.build(text, *flags))

    def needs(self, path):
        return set(output_of("llvm-readobj", "--needed-libs", path).partition("[")[2].split()[:-1])

    def test_examples(self):
        text = (EXAMPLES / "matmul_relu.mlir").read_text()
        code, program = self.build(text, name="matmul_relu.o"), self.folder / "main"
        output_of(CC, EXAMPLES / "c/main.c", code, "-I", self.folder, "-lm", "-o", program)
        self.assertEqual(output_of(program), "6 0\n15 0\n")
        script = EXAMPLES / "python/call_library.py"
        printed = output_of(sys.executable, script, self.build(text), env={"PYTHONPATH": PACKAGE})
        self.assertEqual(printed, "[[ 6.  0.]\n [15.  0.]]\n")

    def test_errors_and_callers_on_several_threads(self):
        path = self.build(MATMUL)
        self.assertLessEqual(self.needs(path), {"libc.so.6", "libm.so.6"})
        self.assertEqual(output_of("llvm-nm", "-DUj", path), "mm\n")
        mm = ctypes.CDLL(path).mm

        def multiply(m):
            # The slice is aligned only to its element.
            a = np.arange(m * 37 + 1, dtype="f")[1:].reshape(m, 37) % 5
            b, c = np.ones((37, 29), "f"), np.ones((m, 29), "f")
            out = np.empty(m * 29 + 1, "f")[1:].reshape(m, 29)
            self.assertEqual(call(mm, *with_extents(a, b, c, out)), 0)
            np.testing.assert_array_equal(out, a @ b + 1)
            np.testing.assert_array_equal(c, 1)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(multiply, range(64)))

        a, b, c, out = (np.zeros(shape, "f") for shape in [(2, 3), (3, 4), (2, 4), (2, 4)])
        rest = with_extents(b, c, out)
        self.assertEqual(call(mm, None, 2, 3, *rest), POINTER)
        self.assertEqual(call(mm, a.ctypes.data + 1, 2, 3, *rest), POINTER)
        self.assertEqual(call(mm, a, -2, 3, *rest), EXTENTS)
        self.assertEqual(call(mm, a, 2**62, 3, *rest), EXTENTS)
        self.assertEqual(call(mm, a, 2, 2, *rest), EXTENTS)
        self.assertEqual(call(mm, *with_extents(a, b, c), out, 2, 3), EXTENTS)
        self.assertEqual(call(mm, None, 0, 3, b, 3, 4, None, 0, 4, None, 0, 4), 0)

    @unittest.skipUnless(IS_X86 and shutil.which("valgrind"), "needs valgrind")
    def test_no_path_leaks(self):
        code = self.build(FAILING, "--set=cpu=x86-64", name="k.o")
        source = self.write(
            "main.c",
            """#include "k.h"
            int main(void) {
              float sum = 0;
              return f(8, true, &sum) != GRAFT_SUCCESS || sum != 2 ||
                     f(8, false, &sum) != GRAFT_ERROR_ASSERTION ||
                     f(INT64_C(1) << 47, true, &sum) != GRAFT_ERROR_MEMORY ||
                     f(INT64_C(1) << 62, true, &sum) != GRAFT_ERROR_MEMORY ||
                     f(-1, true, &sum) != GRAFT_ERROR_MEMORY;
            }""",
        )
        output_of(CC, source, code, "-o", self.folder / "main")
        checks = ["--leak-check=full", "--errors-for-leak-kinds=all", "--error-exitcode=9"]
        output_of("valgrind", *checks, self.folder / "main")

    def test_threads_of_one_call(self):
        path = self.build(PARALLEL + MATMUL, "--set=threads=3")
        self.assertEqual(self.needs(path) - {"libm.so.6"}, {"libc.so.6", "libgomp.so.1"})
        self.assertNotIn(b"stdin", path.read_bytes())
        library = ctypes.CDLL(path)
        total = np.zeros(1, np.int64)
        for n in (0, 1, 2, 3, 100):
            x = np.full(n, -1)
            self.assertEqual(call(library.f, x, n, 100, total), 0)
            self.assertEqual((list(x), total[0]), (list(range(n)), sum(range(n))))
        self.assertEqual(call(library.f, x, 100, 90, total), ASSERTION)
        a, out = np.arange(49, dtype="f").reshape(7, 7), np.zeros((7, 7), "f")
        self.assertEqual(call(library.mm, *with_extents(a, a, a, out)), 0)
        np.testing.assert_array_equal(out, a @ a + a)

    @unittest.skipUnless(IS_X86, "names an x86 CPU")
    def test_conversions_need_no_compiler_library(self):
        text = (
            unary("widen", "f16", "f32", "arith.extf")
            + unary("half", "f32", "f16", "arith.truncf")
            + unary("half64", "f64", "f16", "arith.truncf")
            + unary("brain", "f32", "bf16", "arith.truncf")
            + unary("wide", "f64", "i128", "arith.fptosi")
            + """func.func @divide(%x: i64, %y: i64) -> f64 {
              %a = arith.extsi %x : i64 to i128
              %b = arith.extsi %y : i64 to i128
              %square = arith.muli %a, %a : i128
              %q = arith.divsi %square, %b : i128
              %r = arith.sitofp %q : i128 to f64
              return %r : f64
            }"""
        )
        library = self.load(text, "--set=cpu=x86-64")
        self.assertNotIn("__", output_of("llvm-nm", "-Duj", self.folder / "k.so"))

        def convert(function, x, dtype):
            y = np.zeros(len(x), dtype)
            self.assertEqual(call(function, *with_extents(x, y)), 0)
            return y

        halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
        np.testing.assert_array_equal(convert(library.widen, halves, "f"), halves.astype("f"))
        # Every half, every tie between two, and the neighbours of each.
        exact = (np.arange(2**20, dtype=np.uint32) << 12).view("f")
        with np.errstate(all="ignore"):
            for function, x in ((library.half, exact), (library.half64, exact.astype("d"))):
                x = np.concatenate([x, np.nextafter(x, np.inf), np.nextafter(x, -np.inf)])
                np.testing.assert_array_equal(convert(function, x, "e"), x.astype("e"))
        bits = exact[~np.isnan(exact)].view(np.uint32)
        np.testing.assert_array_equal(
            convert(library.brain, bits.view("f"), np.uint16),
            (bits + 0x7FFF + (bits >> 16 & 1)) >> 16,
        )
        wide = convert(library.wide, np.array([-(2.0**100)]), "V16")
        self.assertEqual(int.from_bytes(wide.tobytes(), "little", signed=True), -(2**100))
        quotient = np.zeros(1)
        self.assertEqual(call(library.divide, 2**60, -(2**30), quotient), 0)
        self.assertEqual(quotient[0], -(2.0**90))

    def test_conversions_of_128_bits_round_to_even(self):
        library = self.load(
            unary("signed64", "i128", "f64", "arith.sitofp")
            + unary("unsigned32", "i128", "f32", "arith.uitofp")
            + unary("back", "f64", "i128", "arith.fptosi")
        )
        # Around the ties of both types, at each width.
        numbers = [
            (1 << top) + (halves << top - kept) + nudge
            for top in range(54, 127)
            for kept in (24, 53)
            for halves in (1, 3)
            for nudge in (-1, 0, 1)
        ]

        def convert(function, x, dtype):
            y = np.zeros(len(x), dtype)
            self.assertEqual(call(function, *with_extents(x, y)), 0)
            return y

        def pack(integers):
            return np.array([n.to_bytes(16, "little", signed=True) for n in integers], "V16")

        def to_single(n):
            unit = 1 << n.bit_length() - 24
            return float(round(Fraction(n, unit)) * unit)

        singles = convert(library.unsigned32, pack(numbers), "f")
        self.assertEqual(singles.tolist(), [to_single(n) for n in numbers])
        numbers += [0, 5, -(1 << 127), *(-n for n in numbers)]
        doubles = convert(library.signed64, pack(numbers), "d")
        self.assertEqual(doubles.tolist(), [float(n) for n in numbers])
        back = convert(library.back, doubles, "V16")
        self.assertEqual(back.tobytes(), pack(int(x) for x in doubles).tobytes())

    def test_names_and_two_objects_in_one_program(self):
        def exponential(name):
            return f"""func.func @"{name}"(%x: f64) -> f64 {{
              %t = memref.alloc() : memref<f64>
              %y = math.exp %x : f64
              memref.store %y, %t[] : memref<f64>
              %z = memref.load %t[] : memref<f64>
              return %z : f64
            }}"""

        first = self.build("".join(map(exponential, ["main", "exp", "free"])), name="a.o")
        second = self.build("".join(map(exponential, ["a*/b", "class", "plain"])), name="b.o")
        source = self.write(
            "main.c",
            """#include "a.h"
            #include "b.h"
            #include "a.h"
            static int bad(int (*f)(double, double *)) {
              double y = 0;
              return f(1, &y) || y < 2.718 || y > 2.719;
            }
            int main(void) {
              return bad(graft_main) || bad(graft_exp) || bad(graft_free) || bad(graft_a__b) ||
                     bad(graft_class) || bad(plain);
            }""",
        )
        strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
        output_of(CC, *strict, "-std=c99", source, first, second, "-lm", "-o", self.folder / "p")
        output_of(self.folder / "p")
        output_of("clang", *strict, "-xc++", "-fsyntax-only", source)
        clash = run("graft-opt", "--config=cpu", stdin=exponential("a.b") + exponential("a-b"))
        self.assert_fails(clash, "'a.b' and 'a-b' would both be 'graft_a_b'")

    def test_no_name_of_the_c_library_is_exported(self):
        linked = [
            output_of(CC, f"-print-file-name={name}").strip()
            for name in ("libc.so.6", "libm.so.6", "libc_nonshared.a", "crt1.o")
        ]
        # A name with one `@` is only there for old programs.
        listing = output_of("llvm-nm", "-DUj", *linked[:2]) + output_of(
            "llvm-nm", "-gUj", *linked[2:]
        )
        theirs = sorted(set(re.findall(r"^(\w+)(?:@@.*)?$", listing, re.M)))
        taken = {"time", "select", "stdout", "index", "y0", "atexit", "_start", "cuInit"}
        taken.update(name for name in theirs[::9] if not name.startswith("GLIBC_"))
        self.assertGreater(len(taken), 200)
        free = {"forward", "relu", "step", "timer", "_hidden", "cumsum", "cuSum"}
        text = "".join(f"func.func @{name}() {{ return }}\n" for name in taken | free)
        for config in ("cpu", "cuda"):
            with self.subTest(config):
                path = self.folder / "k.o"
                output_of(
                    "graft-opt", f"--config={config}", "--emit=object", "-o", path, stdin=text
                )
                exported = set(output_of("llvm-nm", "-gUj", path).split())
                self.assertEqual(exported, free | {f"graft_{name}" for name in taken})

    def test_calls_after_fork(self):
        code = self.build(DOUBLE, "--set=threads=2", name="k.o")
        source = self.write("main.c", CALL_DOUBLE + FORKS)
        program, unloaded = self.folder / "main", self.folder / "unloaded.so"
        output_of(CC, "-shared", code, "-l:libgomp.so.1", "-o", unloaded)
        output_of(CC, source, code, "-l:libgomp.so.1", "-ldl", "-o", program)
        output_of(program, unloaded)
        shared = self.build(DOUBLE, "--set=threads=2")
        output_of(CC, source, shared, "-ldl", "-o", program)
        output_of(program, shared)

    @unittest.skipUnless(IS_X86 and shutil.which("valgrind"), "needs valgrind")
    def test_older_cpu(self):
        """Valgrind's CPU has no AVX-512, and no XOP."""
        source = self.write("main.c", CALL_DOUBLE + "int main(void) { check(); return check(); }")
        for cpu, feature, status in (
            ("x86-64-v2", "sse4.2", 0),
            ("x86-64-v4", "avx512f", CPU),
            ("bdver1", "xop", CPU),
        ):
            with self.subTest(cpu):
                code = self.build(DOUBLE, f"--set=cpu={cpu}", "--set=threads=2", name="k.o")
                header = code.with_suffix(".h").read_text()
                self.assertRegex(header.partition("*/")[0], rf"(?s)the CPU {cpu}\..* {feature}\s")
                self.assertIn(f"#define GRAFT_ERROR_CPU {CPU} ", header)
                output_of(CC, source, code, "-l:libgomp.so.1", "-o", self.folder / "main")
                result = run("valgrind", "--tool=none", self.folder / "main")
                self.assertEqual(result.returncode, status, result.stderr)

    def test_same_bytes(self):
        first = self.build(FAILING + MATMUL, "--set=threads=2", name="a.so")
        source = self.write("other/payload.mlir", FAILING + MATMUL)
        second = self.build("", source, "--set=threads=2", name="other/b.so")
        for suffix in (".so", ".h"):
            a, b = (path.with_suffix(suffix).read_bytes() for path in (first, second))
            self.assertEqual(a, b)

    def test_scalars_and_stack(self):
        text = """func.func @f(%h: f16, %b: i1, %c: i8, %n: index) -> (f16, i8) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %c) -> i8 {
            %t = memref.alloca() : memref<4096xi8, #gpu.address_space<private>>
            linalg.fill ins(%c : i8) outs(%t : memref<4096xi8, #gpu.address_space<private>>)
            %at = arith.index_castui %s : i8 to index
            %v = memref.load %t[%at] : memref<4096xi8, #gpu.address_space<private>>
            %next = arith.addi %s, %v : i8
            scf.yield %next : i8
          }
          %twice = arith.addf %h, %h : f16
          %r = arith.select %b, %twice, %h : f16
          return %r, %sum : f16, i8
        }"""
        half, byte = np.zeros(1, "e"), np.zeros(1, "b")
        scalars = ctypes.c_uint16(0x3E00), ctypes.c_bool(True), ctypes.c_int8(-3)
        # The buffers of so many iterations would overflow the stack.
        self.assertEqual(call(self.load(text).f, *scalars, 2**16, half, byte), 0)
        self.assertEqual((half[0], byte[0]), (3, -3))

    def test_barrier_between_loops(self):
        def loop(schedule, body):
            return f"""omp.wsloop {schedule} {{
              omp.loop_nest (%i) : index = (%c0) to (%c9) step (%c1) {{ {body} omp.yield }}
            }}"""

        def region(name, check):
            return f"""func.func @{name}(%x: memref<9xindex>, %y: memref<9xindex>, %bad: index) {{
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %c8 = arith.constant 8 : index
              %c9 = arith.constant 9 : index
              %two = arith.constant 2 : i32
              omp.parallel num_threads(%two : i32) {{
                {loop("schedule(static = %two : i32)", check + store)}
                {loop("", reverse)}
                omp.terminator
              }}
              return
            }}"""

        store = "memref.store %i, %x[%i] : memref<9xindex>"
        reverse = """%j = arith.subi %c8, %i : index
          %v = memref.load %x[%j] : memref<9xindex>
          memref.store %v, %y[%i] : memref<9xindex>"""
        check = '%ok = arith.cmpi ne, %i, %bad : index\ncf.assert %ok, "bad"\n'
        library = self.load(region("plain", "") + region("checked", check))
        for function in (library.plain, library.checked):
            x, y = np.full(9, -1), np.full(9, -1)
            self.assertEqual(call(function, x, y, 9), 0)
            self.assertEqual(list(y), list(range(8, -1, -1)))
        self.assertEqual(call(library.checked, x, y, 2), ASSERTION)

    def test_missing_linker(self):
        result = run("graft-opt", "--config=cpu", env={"GRAFT_LINKER": self.folder / "none"})
        self.assert_fails(result, "GRAFT_LINKER", "not a program")


if __name__ == "__main__":
    unittest.main()
