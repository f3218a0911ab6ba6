"""Payloads too large to compile get a located error from every config."""

import unittest

import numpy as np
from harness import FolderTest, output_of, run

CONFIGS = ("cpu", "reference", "cuda", "rocm", "vulkan")


def temporary(shape, extents=""):
    return f"""func.func @f(%i: index, %j: index, %x: f32, %y: f32) -> f32 {{
      %n = arith.constant 2147483648 : index
      %e = tensor.empty({extents}) : tensor<{shape}xf32>
      %t = linalg.fill ins(%x : f32) outs(%e : tensor<{shape}xf32>) -> tensor<{shape}xf32>
      %u = tensor.insert %y into %t[%i, %i] : tensor<{shape}xf32>
      %r = tensor.extract %u[%j, %i] : tensor<{shape}xf32>
      return %r : f32
    }}"""


def constant(value, kind):
    return f"""func.func @f() -> tensor<{kind}> {{
      %c = arith.constant {value} : tensor<{kind}>
      return %c : tensor<{kind}>
    }}"""


def call_tree(depth, attributes="", first="%r = arith.addi %a, %a : i32"):
    """Each function, on a line of its own, calls the one before it twice."""
    lines = [f"func.func private @g0(%a: i32) -> i32 {{ {first} return %r : i32 }}"]
    for level in range(1, depth + 1):
        lines.append(
            f"func.func private @g{level}(%a: i32) -> i32 {attributes} {{"
            f" %b = call @g{level - 1}(%a) : (i32) -> i32"
            f" %c = call @g{level - 1}(%b) : (i32) -> i32 return %c : i32 }}"
        )
    return "\n".join(lines) + "\n"


def entry(callee):
    return (
        f"func.func @f(%a: i32) -> i32 {{ %r = call @{callee}(%a) : (i32) -> i32 return %r : i32 }}"
    )


class Limits(FolderTest):
    def refuse(self, text, *words, configs=CONFIGS):
        for config in configs:
            with self.subTest(config):
                result = run("graft-opt", f"--config={config}", "--emit=mlir", stdin=text)
                self.assert_fails(result, *words)

    def test_static_size(self):
        self.refuse(temporary("2147483648x2147483648"), "<stdin>:3:", "at most 2^56 bytes")

    def test_size_that_folding_makes_static(self):
        self.refuse(temporary("?x?", "%n, %n"), "<stdin>:", "2^56", configs=("cpu", "cuda"))

    def test_sparse_constant(self):
        text = constant("sparse<[[5]], [1.0]>", "1000000000xf32")
        self.refuse(text, "<stdin>:2:", "sparse constant", "256 MiB")

    def test_splat_that_is_stored(self):
        text = """memref.global constant @c : memref<1000000000xf32> = dense<1.0>"""
        self.refuse(text, "<stdin>:1:", "2 GiB", configs=["cpu"])

    def test_small_sparse_constant_on_a_gpu(self):
        path = self.write("k.mlir", constant("sparse<[[1, 2], [0, 1]], [3.0, 4.0]>", "2x3xf32"))
        output = self.folder / "y.npy"
        output_of("graft-run", path, "--config=cuda", "--device=sim", f"--output={output}")
        np.testing.assert_array_equal(np.load(output), [[0, 4, 0], [0, 0, 3]])

    def test_call_tree(self):
        text = call_tree(70) + entry("g70")
        inlining = [config for config in CONFIGS if config != "reference"]
        self.refuse(text, "<stdin>:18:", "inlining", "100000 ops", configs=inlining)

    def test_cycle_of_calls(self):
        text = call_tree(70, first="%r = call @g70(%a) : (i32) -> i32") + entry("g70")
        self.refuse(text, "<stdin>:", "inlining", configs=["cpu"])

    def test_call_trees_that_are_not_inlined(self):
        for text in (
            call_tree(70) + entry("g3"),
            call_tree(70, "attributes {no_inline}") + entry("g70"),
        ):
            output_of("graft-opt", "--config=cpu", "--emit=mlir", stdin=text)


if __name__ == "__main__":
    unittest.main()
