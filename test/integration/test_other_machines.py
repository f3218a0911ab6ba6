"""Code for AArch64 and RISC-V, run under qemu-user.

GRAFT_ALL_PAYLOADS=1 checks every payload on each machine, in place of a sample.
"""

import os
import re
import shutil
import sys
import unittest

from harness import SOURCE, FolderTest, output_of, run

sys.path.insert(0, str(SOURCE / "test/payloads"))

import families  # noqa: E402

ARM, RISCV = "--set=triple=aarch64-linux-gnu", "--set=triple=riscv64-linux-gnu"
N1 = [ARM, "--set=cpu=neoverse-n1"]
MACHINES = {
    "neon": N1,
    "rv64gc": [RISCV],
    "rv64gcv": [RISCV, "--set=cpu_features=+v"],
}
MATRIX = "tensor<67x67xf32>"
MATMUL = f"""func.func @f(%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX}) -> {MATRIX} {{
  %m = linalg.matmul ins(%a, %b : {MATRIX}, {MATRIX}) outs(%c : {MATRIX}) -> {MATRIX}
  return %m : {MATRIX}
}}"""
DOUBLE = """func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %r = arith.addf %a, %a : tensor<?xf32>
  return %r : tensor<?xf32>
}"""
# Each step calls a function of the runtime on some machine.
NARROW = """func.func @f(%x: f64, %n: i64) -> (f16, bf16, f32, f32, i64) {
  %half = arith.truncf %x : f64 to f16
  %square = arith.mulf %half, %half : f16
  %brain = arith.truncf %x : f64 to bf16
  %single = arith.extf %square : f16 to f32
  %exponent = arith.trunci %n : i64 to i32
  %power = math.fpowi %single, %exponent : f32, i32
  %wide = arith.extsi %n : i64 to i128
  %huge = arith.constant 100000000000000000000 : i128
  %quotient = arith.divsi %huge, %wide : i128
  %real = arith.sitofp %quotient : i128 to f32
  %low = arith.trunci %quotient : i128 to i64
  return %square, %brain, %power, %real, %low : f16, bf16, f32, f32, i64
}"""


def for_machine(triple, payload):
    return f'module attributes {{llvm.target_triple = "{triple}"}} {{\n{payload}\n}}'


class MachineTest(FolderTest):
    def emulate(self, payload, *flags, **options):
        file = self.write("k.mlir", payload)
        return run("graft-run", file, "--config=cpu", "--device=qemu", *flags, **options)

    def check(self, payload, *flags):
        done = self.emulate(payload, "--check", *flags)
        self.assertEqual(done.returncode, 0, done.stderr)


class Numbers(MachineTest):
    def test_payloads(self):
        files = sorted((SOURCE / "test/payloads").glob("*.mlir")) + list(
            families.write_all(self.folder)
        )
        samples = {"neon": files[::5], "rv64gc": files[1::10], "rv64gcv": files[4::10]}
        for machine, flags in MACHINES.items():
            for file in files if os.environ.get("GRAFT_ALL_PAYLOADS") else samples[machine]:
                with self.subTest(machine=machine, payload=file.stem):
                    self.check(file.read_text(), *flags)

    def test_the_runtime(self):
        for triple in (ARM, RISCV):
            with self.subTest(triple):
                self.check(NARROW, triple, "--input=1.37", "--input=-3")

    def test_threads_and_times(self):
        done = self.emulate(MATMUL, *N1, "--set=threads=2", "--check", "--bench", "--repeat=1")
        self.assertIn("f on qemu: minimum", done.stdout, done.stderr)

    def test_failures(self):
        payload = """func.func @f(%ok: i1, %a: memref<4xf32>, %i: index) -> f32 {
          cf.assert %ok, "not ok"
          %x = memref.load %a[%i] : memref<4xf32>
          return %x : f32
        }"""
        done = self.emulate(payload, ARM, "--input=0", "--input=0", "--input=0")
        self.assert_fails(done, "k.mlir:2:", "assertion failed: not ok")
        done = self.emulate(
            payload, ARM, "--input=1", "--input=0", f"--input={1 << 44}", cwd=self.folder
        )
        self.assert_fails(done, "crashed under qemu: Segmentation fault")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["k.mlir"])

    def test_an_instruction_that_the_cpu_lacks(self):
        flags = [*N1, "--input=1", "--input=1"]
        done = self.emulate(NARROW, *flags, env={"QEMU_CPU": "cortex-a53"})
        self.assert_fails(done, "Illegal instruction", "QEMU_CPU")

    def test_a_hang_is_stopped(self):
        payload = (
            "func.func private @pause()\nfunc.func @f() {\n call @pause() : () -> ()\n return\n}"
        )
        self.assert_fails(self.emulate(payload, ARM, "--timeout=0.1"), "was stopped")


class Outputs(MachineTest):
    def test_the_neon_tile_stays_in_registers(self):
        payload = MATMUL.replace("67", "192")
        code = output_of("graft-opt", "--config=cpu", *N1, "--emit=asm", stdin=payload)
        loop = max(re.split(r"\n\.LBB|\n\tb\.", code), key=lambda block: block.count("fmla"))
        self.assertEqual(len(set(re.findall(r"fmla\s+(v\d+)\.4s", loop))), 24)
        self.assertLess(2 * len(re.findall(r"\tld", loop)), loop.count("fmla"))
        self.assertNotRegex(loop, r"[qv]\d.*\[sp")

    def test_a_library_refuses_an_older_cpu(self):
        output_of("graft-opt", "--config=cpu", *N1, "-o", self.folder / "libk.so", stdin=DOUBLE)
        self.assertIn("dotprod", (self.folder / "libk.h").read_text())
        main = """int f(const float *, long, float *, long), printf(const char *, ...);
        int main(void) {
          float in = 2, out = 0;
          int status = f(&in, 1, &out, 1);
          printf("%d %g", status, out);
        }"""
        root = "/usr/aarch64-linux-gnu"
        output_of(
            *("clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-pie"),
            *(self.write("main.c", main), self.folder / "libk.so", "-o", self.folder / "main"),
            *(f"{root}/lib/{name}" for name in ("Scrt1.o", "libc.so.6")),
        )
        for cpu, expected in (("neoverse-n1", "0 4"), ("cortex-a53", "7 0")):
            command = ["qemu-aarch64", "-L", root, "-cpu", cpu, self.folder / "main"]
            self.assertEqual(output_of(*command), expected)

    def test_the_triple_of_the_module(self):
        payload = for_machine("aarch64-unknown-linux-gnu", DOUBLE)
        for flags in ([], ["--set=cpu=cortex-a72"], [ARM]):
            with self.subTest(flags):
                code = output_of("graft-opt", "--config=cpu", "--emit=asm", *flags, stdin=payload)
                self.assertRegex(code, r"fadd\s+v\d+\.4s")
        facts = output_of("graft-opt", "--config=cpu", "--stop-after=prepare", stdin=payload)
        self.assertRegex(facts, "vector_bytes = 16 : i64, vector_registers = 32")
        self.check(payload)


class Mistakes(MachineTest):
    def test_configs(self):
        for flags, *words in (
            (["triple=arch64-linux-gnu"], "unknown triple 'arch64-linux-gnu'", "aarch64-linux-gnu"),
            (["triple=aarch64-linx-gnu"], "unknown triple"),
            (["triple=armv7-linux-gnueabihf"], "cannot compile for the architecture"),
            (["triple=arm64-apple-macosx"], "cannot compile for the system"),
            (["triple=aarch64-linux-gnu", "cpu=neoverse-m1"], "did you mean 'neoverse-"),
            (["triple=aarch64-linux-gnu", "cpu=haswell"], "its triple is x86_64-linux-gnu"),
            (["triple=aarch64-linux-musl"], "only to glibc", "--emit=object"),
            (["triple=aarch64-linux-gnu", "cpu_features=+dotprd"], "did you mean 'dotprod'"),
            (["triple=aarch64-linux-gnu", "cpu_features=sve"], "expected a '+' or a '-'"),
            (["triple=aarch64-linux-gnu", "cpu_features=-neon"], "needs +neon"),
            (["triple=riscv64-linux-gnu", "cpu_features=+nonsense"], "-mattr=help"),
            (["triple=riscv64-linux-gnu", "cpu_features=+zvl256b"], "requires 'v'"),
            (["cpu=sifive-u74"], "its triple is riscv64-linux-gnu"),
        ):
            with self.subTest(flags):
                settings = [f"--set={flag}" for flag in flags]
                done = run("graft-opt", "--config=cpu", *settings, "-o", os.devnull, stdin=DOUBLE)
                self.assert_fails(done, *words)

    def test_modules(self):
        for triple, flags, words in (
            ("aarch64-linux-gnu", [RISCV], "but the config's triple is 'riscv64-linux-gnu'"),
            ("nvptx64-nvidia-cuda", [], "in the module's llvm.target_triple: cannot compile"),
        ):
            payload = for_machine(triple, DOUBLE)
            done = run("graft-opt", "--config=cpu", "--emit=asm", *flags, stdin=payload)
            self.assert_fails(done, "<stdin>:1:1", words)

    def test_a_conversion_that_llvm_lacks(self):
        payload = NARROW.replace("i128", "i256")
        done = run("graft-opt", "--config=cpu", ARM, "--emit=asm", stdin=payload)
        self.assert_fails(done, "<stdin>:11:", "more than 128 bits on aarch64")

    def test_scalable_vectors(self):
        payload = """func.func @f(%m: memref<?xf32>, %i: index) {
          %v = vector.load %m[%i] : memref<?xf32>, vector<[4]xf32>
          %twice = arith.addf %v, %v : vector<[4]xf32>
          vector.store %twice, %m[%i] : memref<?xf32>, vector<[4]xf32>
          return
        }"""
        command = ["graft-opt", "--config=cpu", ARM, "--emit=asm"]
        self.assertIn("fadd\tz", output_of(*command, "--set=cpu_features=+sve", stdin=payload))
        self.assert_fails(run(*command, stdin=payload), "a scalable vector for the CPU")
        self.assertIn("<vscale x 4", output_of(*command[:-1], "--emit=llvm", stdin=payload))
        on_gpu = run("graft-opt", "--config=cuda", "--emit=ptx", stdin=payload)
        self.assert_fails(on_gpu, "<stdin>:2:", "a scalable vector for a GPU")

    def test_what_is_not_installed(self):
        file = self.write("k.mlir", DOUBLE)
        command = [shutil.which("graft-run"), file, "--config=cpu", RISCV]
        self.assert_fails(run(*command), "cannot run code for riscv64", "--device=qemu")
        command.append("--device=qemu")
        self.assert_fails(run(*command, env={"PATH": self.folder}), "qemu-riscv64", "qemu-user")
        done = run(*command, env={"GRAFT_SYSROOT": self.folder})
        self.assert_fails(done, "libc.so.6", self.folder, "libc6-dev-riscv64-cross")


if __name__ == "__main__":
    unittest.main()
