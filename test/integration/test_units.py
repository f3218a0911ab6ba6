"""Kernels that are compiled apart: once each, on several threads, and through the cache."""

import ctypes
import re
import shutil
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import FolderTest, has_ptxas, output_of, run

CC = shutil.which("cc") or shutil.which("clang")
OUTPUTS = {"cpu": "object", "cuda": "cubin" if has_ptxas() else "object"}


def independent(*ops):
    """A kernel for each op, since each has an operand of another length."""
    types = [f"tensor<{8 + i}xf32>" for i in range(len(ops))]
    arguments = ", ".join(f"%x{i}: {t}" for i, t in enumerate(types))
    body = "".join(f"%y{i} = math.{op} %x{i} : {types[i]}\n" for i, op in enumerate(ops))
    results = ", ".join(f"%y{i}" for i in range(len(ops)))
    listed = ", ".join(types)
    return f"func.func @f({arguments}) -> ({listed}) {{\n{body}return {results} : {listed}\n}}\n"


def insertions(count):
    whole, row = f"tensor<{count}x4xf32>", "tensor<1x4xf32>"
    body = "".join(
        f"%x{i + 1} = tensor.insert_slice %r{i % 2} into %x{i}[{i}, 0] [1, 4] [1, 1]"
        f" : {row} into {whole}\n"
        for i in range(1, count)
    )
    return f"""func.func @f(%x1: {whole}, %r0: {row}, %r1: {row}) -> {whole} {{
      {body} return %x{count} : {whole}
    }}"""


def layers(count, rows):
    """Each adds the one before the last, so that three temporaries are live at a time."""
    x, w = f"tensor<{rows}x16xf32>", "tensor<16x16xf32>"
    body = "".join(
        f"%x{i + 2} = linalg.matmul ins(%x{i + 1}, %w{i} : {x}, {w}) outs(%x{i} : {x}) -> {x}\n"
        for i in range(count)
    )
    weights = "".join(f", %w{i}: {w}" for i in range(count))
    return (
        f"func.func @f(%x0: {x}, %x1: {x}{weights}) -> {x} {{\n{body}return %x{count + 1} : {x}}}"
    )


class Cache(FolderTest):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "new/cache"
        self.flag = f"--cache-dir={self.cache}"

    def compile(self, text, *flags, config="cpu", name="out"):
        path = self.folder / name
        emit = f"--emit={OUTPUTS[config]}"
        output_of("graft-opt", f"--config={config}", emit, *flags, "-o", path, stdin=text)
        return path.read_bytes()

    def entries(self):
        """An entry that is written again is a new file."""
        return {path: path.stat().st_ino for path in self.cache.glob("llvmcache-*")}

    def count_compiled(self, text, *flags, config="cpu"):
        before = self.entries().items()
        self.compile(text, self.flag, *flags, config=config)
        return len(self.entries().items() - before)

    def test_same_bytes_whatever_the_threads_and_the_cache(self):
        text = independent("exp", "sqrt", "absf")
        for config in OUTPUTS:
            with self.subTest(config):
                alone = self.compile(text, "--compile-threads=1", config=config)
                self.compile(independent("exp", "floor"), self.flag, config=config)
                for flags in (["--compile-threads=3"], [self.flag], [self.flag]):
                    self.assertEqual(self.compile(text, *flags, config=config), alone)

    def test_only_what_changed_is_compiled(self):
        for config in OUTPUTS:
            with self.subTest(config):
                # A cubin, or else the host's code, holds all kernels together.
                whole = int(config == "cuda")
                first = independent("absf", "floor", "ceil")
                self.assertEqual(self.count_compiled(first, config=config), 3 + whole)
                self.assertEqual(self.count_compiled("\n\n" + first, config=config), 0)
                edited = independent("absf", "sqrt", "ceil")
                self.assertEqual(self.count_compiled(edited, config=config), 1 + whole)

    def test_a_kernel_without_nvvm_ops_is_still_an_entry(self):
        text = """func.func @f(%x: memref<f32>, %y: f32) {
          memref.store %y, %x[] : memref<f32>
          return
        }"""
        ptx = output_of("graft-opt", "--config=cuda", "--emit=ptx", stdin=text)
        self.assertIn(".entry f_kernel", ptx)

    def test_the_key_has_the_machine(self):
        text = independent("absf")
        for flags in ([], ["--set=triple=aarch64-linux-gnu"], ["--set=triple=riscv64-linux-gnu"]):
            self.assertEqual(self.count_compiled(text, *flags), 1)
        for chip in ("sm_80", "sm_86"):
            self.assertGreater(self.count_compiled(text, f"--set=chip={chip}", config="cuda"), 0)

    def test_a_flag_of_llvm_bypasses_it(self):
        text, flag = independent("exp"), "--align-all-blocks=6"
        plain = self.compile(text, self.flag)
        self.assertNotEqual(self.compile(text, self.flag, flag), plain)
        self.assertEqual(self.compile(text, self.flag), plain)

    def test_bad_entries_are_rebuilt(self):
        text = independent("absf", "floor", "ceil", "sqrt")
        expected = self.compile(text, self.flag)
        good = {path: path.read_bytes() for path in self.entries()}
        cut, flipped, swapped, later = good
        cut.write_bytes(good[cut][:-9])
        flipped.write_bytes(good[flipped][:-99] + b"\xcc" + good[flipped][-98:])
        swapped.write_bytes(good[cut])
        later.write_bytes(good[later].replace(b"graft-cache 1", b"graft-cache 2"))
        self.assertEqual(self.compile(text, self.flag), expected)
        self.assertEqual({path: path.read_bytes() for path in self.entries()}, good)

    def test_processes_share_it(self):
        text = independent("absf", "floor")
        with ThreadPoolExecutor(3) as pool:
            made = set(pool.map(lambda name: self.compile(text, self.flag, name=name), "abc"))
        self.assertEqual((len(made), len(self.entries())), (1, 2))

    def test_graft_run_shares_it(self):
        path = self.write("f.mlir", independent("absf", "floor"))
        printed = output_of("graft-run", path, "--config=cpu", "--check", self.flag)
        self.assertIn("matches", printed)
        self.assertEqual(len(self.entries()), 2)
        self.assertEqual(self.count_compiled(path.read_text()), 0)

    def test_folders_that_cannot_serve(self):
        file = self.write("file", "")
        self.assert_fails(run("graft-opt", f"--cache-dir={file}"), "cannot keep a cache in", file)
        text = independent("absf")
        self.compile(text, self.flag)
        (entry,) = self.entries()
        entry.unlink()
        entry.mkdir()
        result = run("graft-opt", "--config=cpu", self.flag, "-o", self.folder / "o", stdin=text)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("warning: cannot write to the cache", result.stderr)


class Repeats(FolderTest):
    def load(self, text):
        path = self.folder / "k.so"
        output_of("graft-opt", "--config=cpu", "-o", path, stdin=text)
        return ctypes.CDLL(path).f

    def test_slices_share_a_kernel(self):
        path = self.write("f.mlir", insertions(9))
        for config, kernel, device in (
            ("cpu", "func.func private", "cpu"),
            ("cuda", "gpu.launch ", "sim"),
        ):
            with self.subTest(config):
                stage = "kernels" if config == "cpu" else "tile"
                flag = f"--config={config}"
                generated = output_of("graft-opt", path, flag, f"--stop-after={stage}")
                self.assertEqual(generated.count(kernel), 2)
                checked = output_of("graft-run", path, flag, f"--device={device}", "--check")
                self.assertIn("matches", checked)

    def test_kernels_that_need_the_same_helper(self):
        powers = "".join(
            f"""%y{n} = math.fpowi %x{n}, %n{n} : tensor<{n}xf32>, tensor<{n}xi32>\n"""
            for n in (3, 5, 7)
        )
        arguments = ", ".join(f"%x{n}: tensor<{n}xf32>, %n{n}: tensor<{n}xi32>" for n in (3, 5, 7))
        types = "tensor<3xf32>, tensor<5xf32>, tensor<7xf32>"
        text = (
            f"func.func @f({arguments}) -> ({types}) {{ {powers} return %y3, %y5, %y7 : {types} }}"
        )
        path = self.write("f.mlir", text)
        checked = output_of("graft-run", path, "--config=cpu", "--check", "--compile-threads=1")
        self.assertIn("matches", checked)

    def test_loops_share_a_kernel(self):
        def loop(target, source, step):
            return f"""scf.for %i = %c1 to %c9 step %c1 {{
              %j = arith.subi %i, %c1 : index
              %x = memref.load %{source}[%j] : memref<9xi32>
              %y = arith.addi %x, %{step} : i32
              memref.store %y, %{target}[%i] : memref<9xi32>
            }}\n"""

        # The last two read what they write, and the view is another name for %a.
        loops = 4 * (loop("a", "b", "n") + loop("b", "a", "n")) + loop("a", "a", "n")
        text = f"""func.func @f(%a: memref<9xi32>, %b: memref<9xi32>, %n: i32) {{
          %c1 = arith.constant 1 : index
          %c9 = arith.constant 9 : index
          %view = memref.assume_alignment %a, 4 : memref<9xi32>
          {loops} {loop("a", "view", "n")} return
        }}"""
        path = self.write("f.mlir", text)
        generated = output_of("graft-opt", path, "--config=cpu", "--stop-after=kernels")
        self.assertEqual(generated.count("scf.for"), 3)
        self.assertIn("matches", output_of("graft-run", path, "--config=cpu", "--check"))

    def test_a_long_list_of_calls_on_several_threads(self):
        count, rows = 140, 700
        text = layers(count, rows)
        arenas = output_of("graft-opt", "--config=cpu", "--stop-after=arena", stdin=text)
        (size,) = re.findall(r"memref.alloc\(\).*<(\d+)xi8>", arenas)
        self.assertLessEqual(int(size), 3 * rows * 16 * 4)
        function = self.load(text)

        def call(seed):
            random = np.random.default_rng(seed)
            before, last = random.uniform(-1, 1, (2, rows, 16)).astype("f")
            weights = random.uniform(-0.02, 0.02, (count, 16, 16)).astype("f")
            out = np.empty_like(last)
            pointers = [ctypes.c_void_p(x.ctypes.data) for x in (before, last, *weights, out)]
            self.assertEqual(function(*pointers[:-2], None, pointers[-1]), 1)
            self.assertEqual(function(*pointers), 0)
            for w in weights:
                before, last = last, last @ w + before
            np.testing.assert_allclose(out, last, atol=1e-4)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(call, range(12)))

    def test_later_calls_reuse_the_memory_and_unloading_frees_it(self):
        library = self.folder / "k.so"
        output_of("graft-opt", "--config=cpu", "-o", library, stdin=layers(4, 20000))
        source = self.write(
            "main.c",
            """#include <dlfcn.h>
            #include <malloc.h>
            #include <sys/resource.h>
            static float x[20000 * 16], y[20000 * 16], w[256];
            static long faults(void) {
              struct rusage usage;
              getrusage(RUSAGE_SELF, &usage);
              return usage.ru_minflt;
            }
            static size_t held(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }
            int main(int argc, char **argv) {
              void *library = dlopen(argv[1], RTLD_NOW);
              int (*f)(float *, float *, float *, float *, float *, float *, float *) =
                  dlsym(library, "f");
              if (f(x, x, w, w, w, w, y))
                return 1;
              long before = faults();
              for (int i = 0; i < 5; ++i)
                f(x, x, w, w, w, w, y);
              if (faults() > before + 50)
                return 2;
              /* Had the threshold for mapping been raised, this would come from the heap. */
              size_t mapped = mallinfo2().hblks;
              void *volatile block = malloc(1 << 20);
              if (mallinfo2().hblks != mapped + 1)
                return 3;
              free(block);
              dlclose(library);
              return held() < sizeof x ? 0 : 4;
            }""",
        )
        output_of(CC, source, "-ldl", "-o", self.folder / "main")
        self.assertEqual(run(self.folder / "main", library).returncode, 0)


if __name__ == "__main__":
    unittest.main()
