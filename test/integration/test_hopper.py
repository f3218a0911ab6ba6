"""Which contractions get kernels for sm_90a, and what those ask of their launch.

property/hopper.py checks the numbers of random ones.
"""

import json
import unittest

import numpy as np
from contractions import Product
from harness import FolderTest, output_of, run
from kernels import CONFIG, launch

HOPPER = ("--config=cuda", "--set=chip=sm_90a")


def matmul(a, b, c, before="", names="%a, %b"):
    return f"""{before}
      %r = linalg.matmul ins({names} : tensor<{a}xf16>, tensor<{b}xf16>)
          outs(%c : tensor<{c}xf32>) -> tensor<{c}xf32>
      return %r : tensor<{c}xf32> }}"""


class Hopper(FolderTest):
    def describe(self, payload, *settings):
        flags = [*(f"--set={s}" for s in settings), "--emit=ptx", "-o", self.folder / "f.ptx"]
        output_of("graft-opt", *HOPPER, *flags, stdin=payload)
        return json.loads((self.folder / "f.json").read_text())["kernels"]

    def test_a_large_product(self):
        (kernel,) = self.describe(Product(element="f16", m=4096, n=2048, k=1024).payload)
        sizes = [kernel[key] for key in ("grid", "block", "cluster")]
        self.assertEqual(sizes, [[132, 1, 1], [384, 1, 1], [2, 1, 1]])
        for number, extents, box in ((0, [1024, 4096], [64, 128]), (1, [2048, 1024], [64, 32])):
            found = kernel["tensor_maps"][number]
            self.assertEqual(kernel["arguments"][found.pop("argument")]["index"], number)
            fixed = {"element_type": "f16", "offset": 0, "swizzle": 128}
            self.assertEqual(
                found, fixed | {"extents": extents, "strides": [2 * extents[0]], "box": box}
            )

    def test_what_keeps_mma_sync(self):
        aligned = Product(element="f16", m=16, n=16, k=16)
        window = Product(("y+r,c", "r,c,n", "y,n"), "f16", y=16, n=16, r=3, c=8)
        for product, *settings in (
            (aligned, "wgmma=0"),
            (aligned, "chip=sm_90"),
            (Product(element="f16", m=16, n=16, k=20),),
            (Product(element="f16", dynamic=True, m=1, n=1, k=1),),
            (Product(element="f16", m=16, n=16, k=4096),),
            (window,),
        ):
            with self.subTest(f"{product} {settings}"):
                kernel = self.describe(product.payload, *settings)[0]
                self.assertFalse({"cluster", "tensor_maps"} & kernel.keys())
                self.assertIn("mma.sync", (self.folder / "f.ptx").read_text())

    def test_a_slice_a_constant_and_a_temporary(self):
        numbers = (np.arange(72 * 72).reshape(72, 72) % 5).astype("f4").tolist()
        before = f"""func.func @f(%all: tensor<90x96xf16>, %c: tensor<80x72xf32>)
            -> tensor<80x72xf32> {{
          %a = tensor.extract_slice %all[3, 8] [80, 72] [1, 1]
              : tensor<90x96xf16> to tensor<80x72xf16>
          %b = arith.constant dense<{numbers}> : tensor<72x72xf16>
          %first = linalg.matmul ins(%a, %b : tensor<80x72xf16>, tensor<72x72xf16>)
              outs(%c : tensor<80x72xf32>) -> tensor<80x72xf32>
          %rounded = math.roundeven %first : tensor<80x72xf32>
          %half = arith.truncf %rounded : tensor<80x72xf32> to tensor<80x72xf16>"""
        payload = matmul("80x72", "72x72", "80x72", before, "%half, %b")
        first, second = self.describe(payload)
        self.assertEqual(first["tensor_maps"][0]["offset"], 2 * (3 * 96 + 8))
        kinds = [second["arguments"][each["argument"]]["kind"] for each in second["tensor_maps"]]
        self.assertEqual(kinds, ["temporary", "constant"])
        np.save(self.folder / "a.npy", (np.arange(90 * 96).reshape(90, 96) % 3).astype("f2"))
        np.save(self.folder / "c.npy", np.ones((80, 72), "f4"))
        inputs = [f"--input={self.folder}/{name}.npy" for name in "ac"]
        output_of("graft-run", "-", *HOPPER, *inputs, "--device=sim", "--check", stdin=payload)

    def test_dynamic_rows(self):
        before = """func.func @f(%a: tensor<?x72xf16>, %b: tensor<72x8xf16>, %c: tensor<?x8xf32>)
            -> tensor<?x8xf32> {"""
        payload = matmul("?x72", "72x8", "?x8", before)
        (kernel,) = self.describe(payload)
        self.assertRegex(kernel["tensor_maps"][0]["extents"][1], r"floordiv\(.*arg0_dim0.*, 144\)")
        arrays = np.ones((130, 72), "f2"), np.ones((72, 8), "f2"), np.ones((130, 8), "f4")
        for name, array in zip("abc", arrays, strict=True):
            np.save(self.folder / f"{name}.npy", array.cumsum(0, array.dtype))
        inputs = [f"--input={self.folder}/{name}.npy" for name in "abc"]
        output_of("graft-run", "-", *HOPPER, *inputs, "--device=sim", "--check", stdin=payload)

    def test_declarations_that_are_wrong(self):
        declare = 'llvm.inline_asm has_side_effects "graft.{}", "" : () -> ()'.format
        kernel = launch(declare("tensor_map 0"), {"a": np.zeros(1, "f2")})
        helper = f"llvm.func @g() {{ {declare('cluster 2')}\nllvm.return }}"
        for payload, message in (
            (kernel, "expected the declaration of tensor map 0, of at most 4"),
            (launch("", {}, top=helper), 'expected "graft.cluster 2" in the function of a kernel'),
        ):
            result = run("graft-opt", f"--config={CONFIG}", "--emit=ptx", stdin=payload)
            self.assert_fails(result, message)


if __name__ == "__main__":
    unittest.main()
