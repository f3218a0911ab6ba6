"""A config's `link`: the user's own code, in each form and through each tool."""

import ctypes
import json
import unittest

import numpy as np
from harness import BUILD, FolderTest, output_of, run

PAYLOAD = """func.func private @twice(f32) -> f32
func.func @f(%x: f32) -> f32 {
  %y = call @twice(%x) : (f32) -> f32
  return %y : f32
}"""
# It needs a constructor, thread-local data and another file.
TWICE = """
float add(float, float);
_Thread_local float one = 1;
static float zero = 9;
__attribute__((constructor)) static void start(void) { zero = add(0, 0); }
float twice(float x) { return add(x, x) * one + zero; }"""
ADD = "float add(float a, float b) { return a + b; }"
PLAIN = "float twice(float x) { return 2 * x; }"
MAIN = """
#include <stdio.h>
int f(float, float *), g(float, float *);
int main(void) {
  float a, b;
  f(4, &a), g(5, &b);
  printf("%g %g", a, b);
}"""
FLAGS = {"o": ["-c"], "bc": ["-c", "-emit-llvm"], "so": ["-shared"]}


class LinkTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.payload = self.write("k.mlir", PAYLOAD)

    def build(self, name, source, *flags):
        """The name's extension gives the kind of file."""
        path = self.write(name, "")
        if path.suffix == ".a":
            path.unlink()
            output_of("llvm-ar", "rc", path, self.build(f"{name}.o", source, *flags))
        else:
            flags = [*FLAGS[path.suffix[1:]], "-O2", "-fPIC", *flags]
            output_of("clang", *flags, "-xc", "-", "-o", path, stdin=source)
        return path

    def config(self, *files, **keys):
        link = [str(file.relative_to(self.folder)) for file in files]
        config = {"version": 1, "extends": "cpu", "link": link, **keys}
        return f"--config={self.write('mine.yaml', json.dumps(config))}"

    def result(self, *flags):
        out = self.folder / "out.npy"
        output_of("graft-run", self.payload, *flags, "--input=4", f"--output={out}", "--check")
        return np.load(out)


class Kinds(LinkTest):
    def test_each_kind_runs_and_makes_a_library(self):
        for index, (first, second) in enumerate(
            (("o", "a"), ("a", "bc"), ("bc", "so"), ("so", "so"))
        ):
            with self.subTest(first=first, second=second):
                files = [
                    self.build(f"my libs/twice{index}.{first}", TWICE),
                    self.build(f"my libs/add{index}.{second}", ADD),
                ]
                config = self.config(*files)
                self.assertEqual(self.result(config), 8)

                library, depfile = self.folder / f"k{index}.so", self.folder / "k.d"
                done = run("graft-opt", self.payload, config, "-o", library, f"--depfile={depfile}")
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                out = ctypes.c_float()
                self.assertEqual(ctypes.CDLL(library).f(ctypes.c_float(3), ctypes.byref(out)), 0)
                self.assertEqual(out.value, 6)
                self.assertEqual(output_of("llvm-nm", "-Dj", "--defined-only", library), "f\n")
                for file in files:
                    self.assertIn(str(file).replace(" ", "\\ "), depfile.read_text())

    def test_data(self):
        self.payload.write_text("""memref.global @offset : memref<f32>
        func.func @f(%x: f32) -> f32 {
          %place = memref.get_global @offset : memref<f32>
          %offset = memref.load %place[] : memref<f32>
          %y = arith.addf %x, %offset : f32
          return %y : f32
        }""")
        self.assert_fails(run("graft-run", self.payload, "--config=cpu"), ":3:", "uses 'offset'")
        self.assertEqual(self.result(self.config(self.build("data.o", "float offset = 3;"))), 7)

    def test_kernels_take_a_math_function_from_bitcode(self):
        self.payload.write_text("""func.func @f(%a: tensor<64xf32>) -> tensor<64xf32> {
          %r = math.cbrt %a : tensor<64xf32>
          return %r : tensor<64xf32>
        }""")
        file = self.build("root.bc", PLAIN.replace("twice", "cbrtf"))
        out = self.folder / "out.npy"
        output_of("graft-run", self.payload, self.config(file), "--input=4", f"--output={out}")
        np.testing.assert_array_equal(np.load(out), np.full(64, 8))

    def test_bitcode_is_inlined(self):
        config = self.config(self.build("twice.bc", PLAIN, "-g", "-fPIE"))
        code = output_of("graft-opt", self.payload, config, "--emit=llvm")
        self.assertRegex(code, "fmul|fadd")
        self.assertNotIn("twice", code)

    def test_a_library_is_found_beside_the_result(self):
        config = self.config(self.build("here/libbeside.so", PLAIN))
        output_of("graft-opt", self.payload, config, "-o", self.folder / "here/k.so")
        moved = (self.folder / "here").rename(self.folder / "there")
        self.assertTrue(ctypes.CDLL(moved / "k.so").f)

    def test_two_objects_with_the_same_code_go_in_one_program(self):
        config = self.config(self.build("twice.o", TWICE), self.build("libadd.so", ADD))
        flags = self.folder / "k.link"
        for name in "fg":
            output_of(
                *("graft-opt", config, "--emit=object", "-o", self.folder / f"{name}.o"),
                f"--link-flags={flags}",
                stdin=PAYLOAD.replace("@f", f"@{name}"),
            )
        output_of("cc", f"@{flags}", self.write("main.c", MAIN), "f.o", "g.o", cwd=self.folder)
        self.assertEqual(output_of(self.folder / "a.out"), "8 10")

    def test_files_add_up_and_take_params(self):
        self.build("sub/add.o", ADD)
        self.write("sub/base.yaml", "{version: 1, extends: cpu, link: [add.o, ./add.o]}")
        twice = self.build("twice.o", TWICE)
        config = self.write(
            "top.yaml",
            "{version: 1, extends: sub/base.yaml, params: {file: ''}, link: ['${file}']}",
        )
        printed = output_of("graft-opt", f"--config={config}", "--print-config")
        self.assertIn(f'link: ["{self.folder}/sub/add.o"]', printed)
        self.assertEqual(self.result(f"--config={config}", f"--set=file={twice}"), 8)

    def test_another_machines_code_is_checked_under_qemu(self):
        config = self.config(self.build("twice.o", PLAIN, "--target=aarch64-linux-gnu"))
        self.assertEqual(self.result(config, "--set=triple=aarch64-linux-gnu", "--device=qemu"), 8)


class Mistakes(LinkTest):
    def refuse(self, config, *words):
        output = self.folder / "k.so"
        self.assert_fails(run("graft-opt", self.payload, config, "-o", output), *words)
        self.assertFalse(output.exists())

    def test_bad_files(self):
        self.refuse(self.config(self.folder / "none.o"), "mine.yaml:1:", "cannot find", "none.o")
        self.refuse(self.config(self.write("twice.c", PLAIN)), "twice.c", "compile a source first")
        for name in ("cut.o", "cut.a", "cut.bc", "cut.so"):
            with self.subTest(name):
                file = self.build(name, PLAIN)
                file.write_bytes(file.read_bytes()[:200])
                self.refuse(self.config(file), "mine.yaml:1:", f"cannot link '{file}'")

    def test_a_library_that_another_would_shadow(self):
        files = [self.build("a/libadd.so", ADD), self.build("b/libtwice.so", PLAIN)]
        rival = self.build("a/libtwice.so", ADD)
        self.refuse(self.config(*files), "mine.yaml:1:", f"'{rival}', which lies beside")

    def test_another_architecture(self):
        for name in ("twice.o", "twice.a", "twice.bc"):
            with self.subTest(name):
                config = self.config(self.build(name, PLAIN, "--target=riscv64-linux-gnu"))
                self.refuse(config, "mine.yaml:1:", name, "is for riscv64", "change the triple")

    def test_an_undefined_symbol(self):
        config = self.config(self.build("add.o", ADD))
        self.assert_fails(run("graft-run", self.payload, config), "k.mlir:3:8", "'twice'", "`link`")
        done = run("graft-opt", self.payload, config, "--emit=asm")
        self.assertIn("k.mlir:3:8: warning: the code calls 'twice'", done.stderr)
        config = self.config(self.build("twice.o", TWICE))
        self.assert_fails(run("graft-run", self.payload, config), "undefined symbol: add", "`link`")

    def test_bitcode_of_another_type(self):
        config = self.config(self.build("twice.bc", PLAIN.replace("float", "double")))
        self.refuse(config, "k.mlir:3:8", "as float (float)", "defines it as double (double)")

    def test_a_symbol_that_is_defined_twice(self):
        files = [self.build(f"{name}.bc", PLAIN) for name in "ab"]
        self.refuse(self.config(*files), "b.bc", "'twice'", "multiply defined")
        files = [self.build(f"{name}.o", PLAIN) for name in "ab"]
        done = run("graft-opt", self.payload, self.config(*files), "-o", self.folder / "k.so")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "(?s)twice.*could not link")


class Tools(LinkTest):
    def test_a_changed_file_starts_a_new_search(self):
        def count_records(source):
            self.build("twice.o", source)
            done = run("graft-tune", self.payload, config, "--trials=1", cwd=self.folder)
            self.assertEqual(done.returncode, 0, done.stderr)
            return int(done.stderr.split("of which ")[1].split()[0])

        config = self.config(
            self.folder / "twice.o", params={"cpu": {"options": ["native", "x86-64"]}}
        )
        changed = PLAIN.replace("2 *", "3 *")
        self.assertEqual([count_records(text) for text in (PLAIN, PLAIN, changed)], [0, 1, 0])

    def test_a_file_that_only_a_candidate_links(self):
        def tune(source):
            self.build("other.o", source)
            done = run("graft-tune", self.payload, config, "--trials=2", cwd=self.folder)
            self.assertEqual(done.returncode, 0, done.stderr)
            return [json.loads(line) for line in records.read_text().splitlines()]

        self.build("twice.o", PLAIN)
        records = self.folder / "k.trials.jsonl"
        params = {"file": {"default": "twice.o", "options": ["other.o"]}}
        config = self.config(self.folder / "${file}", params=params)
        first = tune(PLAIN.replace("2 *", "3 *"))
        self.assertEqual([trial["status"] for trial in first], ["right", "wrong"])
        *_, again = tune(PLAIN + "int unused;")
        self.assertEqual((again["params"], again["status"]), ({"file": "other.o"}, "right"))

    def test_cmake(self):
        self.config(self.build("twice.o", TWICE), self.build("my libs/libadd.so", ADD))
        self.write("g.mlir", PAYLOAD.replace("@f", "@g"))
        self.write("main.c", MAIN)
        self.write(
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.25)
            project(App C)
            find_package(Graft REQUIRED COMPONENTS Kernels)
            graft_add_kernel(f PAYLOAD k.mlir CONFIG mine.yaml)
            graft_add_kernel(g PAYLOAD g.mlir CONFIG mine.yaml EMIT shared)
            graft_add_kernel(text PAYLOAD g.mlir CONFIG mine.yaml EMIT asm EXTENSION txt)
            add_executable(app main.c)
            target_link_libraries(app PRIVATE f g)""",
        )
        build = self.folder / "my build"
        output_of("cmake", "-GNinja", "-S", self.folder, "-B", build, f"-DGraft_ROOT={BUILD}")
        output_of("ninja", "-C", build)
        self.assertEqual(output_of(build / "app"), "8 10")
        self.assertIn("twice", (build / "text.graft/text.txt").read_text())
        self.assertIn("no work", output_of("ninja", "-C", build))
        self.build("twice.o", PLAIN.replace("2 *", "3 *"))
        output_of("ninja", "-C", build)
        self.assertEqual(output_of(build / "app"), "12 15")


if __name__ == "__main__":
    unittest.main()
