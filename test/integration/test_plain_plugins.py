"""Plugins that were built against MLIR alone, well and badly."""

import unittest
from pathlib import Path

from harness import BUILD, FolderTest, output_of, run

SOURCE = Path(__file__).parent / "Inputs/plain_plugin.cpp"
LLVM = Path(output_of("llvm-config", "--prefix").strip())
SCHEDULE = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    "transform.plain.one"() : () -> ()
    transform.yield
  }
}"""


def build(name, *flags, compiler="clang++"):
    """Builds in the build tree, where ccache finds the object again."""
    library = BUILD / f"test/plain/{name}.so"
    library.parent.mkdir(parents=True, exist_ok=True)
    target = library.with_suffix(".o")
    output_of(
        *("ccache", compiler, "-c", "-std=c++20", "-fPIC", "-w", f"-I{LLVM}/include", *flags),
        *(SOURCE, "-o", target),
    )
    output_of(compiler, "-shared", target, f"-L{LLVM}/lib", "-lMLIR", "-lLLVM", "-o", library)
    return library


def load(*libraries):
    flags = [f"--load-dialect-plugin={library}" for library in libraries]
    return run("graft-opt", *flags, "--graft-interpreter", stdin=SCHEDULE)


class PlainPlugins(FolderTest):
    @classmethod
    def setUpClass(cls):
        cls.good = build("good", "-DNDEBUG")

    def test_op_runs(self):
        self.assertIn("remark: symbol table: 1", load(self.good).stderr)

    def test_pass_is_a_flag(self):
        result = run("graft-opt", "--load-pass-plugin", self.good, "--plain-test")
        self.assertIn("remark: pass ran", result.stderr)

    def test_is_listed(self):
        listing = output_of("graft-opt", f"--load-dialect-plugin={self.good}", "--list-plugins")
        self.assertIn(f"loaded  {self.good}\n  a plain MLIR plugin", listing)

    def test_copy(self):
        copy = self.write("copy.so", self.good.read_bytes())
        self.assert_fails(load(self.good, copy), copy, "found 'transform.plain.one'")

    def test_extension_class_of_the_same_name(self):
        other = self.write("other.so", self.good.read_bytes().replace(b"plain.one", b"plain.two"))
        self.assert_fails(load(self.good, other), other, "transform.plain.two", "same name")

    def test_pass_name_that_is_taken(self):
        library = self.write("a.so", self.good.read_bytes().replace(b"plain-test", b"symbol-dce"))
        self.assert_fails(load(library), library, "symbol-dce")

    def test_assertions(self):
        library = build("assertions")
        self.assert_fails(load(library), library, "-DNDEBUG")

    def test_hidden_visibility_with_gcc(self):
        library = build("hidden", "-DNDEBUG", "-fvisibility=hidden", compiler="g++")
        self.assert_fails(load(library), library, "-fvisibility=hidden")


if __name__ == "__main__":
    unittest.main()
