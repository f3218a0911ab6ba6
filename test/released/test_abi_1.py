"""A plugin that was built against the headers and generators of SDK ABI 1."""

import tempfile
import unittest
from pathlib import Path

from harness import BUILD, FolderTest, output_of, run
from released import DYNAMIC, INPUTS, LIBRARIES, load_flags, quiet_output_of

PLUGIN = INPUTS / "plugin"
LLVM = Path(output_of("llvm-config", "--prefix").strip())
COMPILE = ["ccache", "clang++", "-c", "-std=c++20", "-fPIC", "-DNDEBUG", "-w", "-I."]

PAYLOAD = """
func.func @f() -> (i32, i32, f32) {
  %a = arith.constant 3 : i32
  %b = arith.constant 5 : i32
  %c = arith.constant 1.0 : f32
  return %a, %b, %c : i32, i32, f32
}"""
SCHEDULE = """
!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %seven = transform.param.constant 7 -> !param
    %constants = transform.structured.match ops{["arith.constant"]} FILTER in %root : (!op) -> !op
    %scaled, %before = transform.kernels.scale %constants params(factor = %seven)
      : (!op, !param) -> (!op, !param)
    %numbered = transform.kernels.number %scaled from %seven : (!op, !param) -> !op
    transform.annotate %numbered "before" = %before : !op, !param
    transform.yield
  }
}"""
INTEGERS = SCHEDULE.replace("FILTER", "filter_result_type = i32")


def generate_ops(folder, headers):
    """Writes mlir-tblgen's part, and returns the flags that find the headers."""
    includes = [f"-I{headers}", f"-I{LLVM}/include"]
    for backend, name in (("-gen-op-decls", "Scale.h.inc"), ("-gen-op-defs", "Scale.cpp.inc")):
        output_of("mlir-tblgen", backend, *includes, PLUGIN / "Scale.td", "-o", folder / name)
    return includes


class Abi1(FolderTest):
    @classmethod
    def setUpClass(cls):
        """Takes the steps of graft_add_plugin(), and links to this build's SDK."""
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        includes = [*generate_ops(folder, INPUTS / "sdk/include"), f"-I{PLUGIN}/generated"]
        for source in (PLUGIN / "Scale.cpp", PLUGIN / "generated/Entry.cpp"):
            output_of(*COMPILE, *includes, source, "-o", f"{source.stem}.o", cwd=folder)
        cls.library = folder / "libkernels.so"
        output_of(
            *("clang++", "-shared", "Scale.o", "Entry.o", "-o", cls.library),
            *(BUILD / "lib/libGraftSDK.so.1", f"-L{LLVM}/lib", "-lMLIR", "-lLLVM"),
            f"-Wl,-z,defs,-z,nodelete,-rpath,{BUILD}/lib",
            f"-Wl,--version-script={INPUTS}/sdk/cmake/plugin.map",
            cwd=folder,
        )
        cls.load = [*load_flags(cls.library), f"--load-pass-plugin={cls.library}"]
        cls.hosts = [
            ["graft-opt", *cls.load, "--graft-interpreter"],
            ["graft-opt", "--no-default-plugins", *cls.load, "--transform-interpreter"],
            ["mlir-opt", *cls.load, "--transform-interpreter"],
            ["mlir-opt", *cls.load, *load_flags(*LIBRARIES.values()), "--transform-interpreter"],
            ["mlir-opt", *load_flags(*LIBRARIES.values()), *cls.load, "--transform-interpreter"],
        ]

    def test_ops_run(self):
        for host in self.hosts:
            with self.subTest(host):
                printed = quiet_output_of(*host, stdin=PAYLOAD + INTEGERS)
                self.assertIn("{before = 3 : i32, number = 7 : i64} 21 : i32", printed)
                self.assertIn("{before = 5 : i32, number = 8 : i64} 35 : i32", printed)

    def test_ops_refuse(self):
        for host in self.hosts:
            with self.subTest(host):
                result = run(*host, stdin=PAYLOAD + SCHEDULE.replace("FILTER", ""))
                self.assert_fails(result, "expected an integer, got 'f32'", "applied to this op")
                result = run(*host, stdin=PAYLOAD + INTEGERS.replace("constant 7", "constant 101"))
                self.assertIn("got 101", result.stderr)

    def test_pass_runs(self):
        pipeline = "--pass-pipeline=builtin.module(kernels-mark)"
        for tool, flag in (("graft-opt", "--kernels-mark"), ("mlir-opt", pipeline)):
            self.assertIn("kernels.marked", quiet_output_of(tool, *self.load, flag))

    def test_is_listed(self):
        listing = quiet_output_of("graft-opt", *self.load, "--list-plugins")
        self.assertIn(f"loaded  {self.library}\n  kernels 1.0 (SDK ABI 1,", listing)

    def test_its_name_hides_nothing_that_a_config_needs(self):
        schedule = self.write("schedule.mlir", INTEGERS)
        stage = f"pipeline: [{{before: prepare, schedule: {schedule}}}]"
        by_name, by_path = (
            self.write(f"{stem}.yaml", f"version: 1\nextends: cpu\nplugins: [{plugin}]\n{stage}")
            for stem, plugin in (("by_name", "kernels"), ("by_path", self.library))
        )
        folder = self.library.parent
        for flags, env in (
            (["--config=cpu", *self.load], {}),
            (["--config=cpu", f"--plugin-dir={folder}"], {}),
            (["--config=cpu"], {"GRAFT_PLUGIN_PATH": folder}),
            ([f"--config={by_name}"], {"GRAFT_PLUGIN_PATH": folder}),
            ([f"--config={by_path}"], {}),
        ):
            with self.subTest(flags=flags, env=env):
                printed = quiet_output_of("graft-opt", DYNAMIC, *flags, "--emit=mlir", env=env)
                self.assertIn("llvm.func", printed)
        quiet_output_of("graft-run", DYNAMIC, "--config=cpu", *self.load, "--check")

    def test_source_still_compiles(self):
        includes = generate_ops(self.folder, BUILD / "include")
        ops = self.folder / "Scale.ops.inc"
        output_of("graft-tblgen", "-gen-ops", *includes, PLUGIN / "Scale.td", "-o", ops)
        output_of(*COMPILE, *includes, PLUGIN / "Scale.cpp", "-o", "Scale.o", cwd=self.folder)


if __name__ == "__main__":
    unittest.main()
