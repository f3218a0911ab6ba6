"""Cubins. Skipped where there is no ptxas."""

import sys
import unittest

from contractions import Product
from harness import EXAMPLE, SKIPPED, FolderTest, has_ptxas, output_of, run


class Cubin(FolderTest):
    def compile(self, name, *flags, payload=None):
        result = run(
            *("graft-opt", "--config=cuda", *flags, "-o", self.folder / name),
            stdin=payload or EXAMPLE.read_text(),
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def test_same_bytes_and_no_spills(self):
        for name in ("a.cubin", "b.cubin"):
            self.assertEqual(self.compile(name, "--set=chip=sm_90"), "")
        self.assertEqual((self.folder / "a.cubin").read_bytes()[:4], b"\x7fELF")
        for suffix in ("cubin", "json"):
            first, second = ((self.folder / f"{stem}.{suffix}").read_bytes() for stem in "ab")
            self.assertEqual(first, second)

    def test_no_spills_at_the_edges(self):
        payload = EXAMPLE.read_text().replace("512", "130").replace("1024", "101")
        self.assertEqual(self.compile("a.cubin", payload=payload.replace("768", "70")), "")

    def test_no_spills_with_the_largest_tiles(self):
        convolution = ("b,y+r,x+s,c", "r,s,c,n", "b,y,x,n")
        for element in ("f32", "f16"):
            for product in (
                Product(element=element, epilogue=True, m=4096, n=4096, k=4096),
                Product(element=element, m=2047, n=1531, k=1001),
                Product(element=element, dynamic=True, m=1, n=1, k=1),
                Product(convolution, element, b=32, y=56, x=56, n=128, r=3, s=3, c=64),
            ):
                with self.subTest(str(product)):
                    warnings = self.compile("a.cubin", "--set=chip=sm_90", payload=product.payload)
                    self.assertEqual(warnings, "")

    def test_no_spills_in_small_tensor_core_kernels(self):
        for m, n, k in ((256, 128, 192), (250, 130, 200)):
            product = Product(element="f16", epilogue=True, m=m, n=n, k=k)
            self.assertEqual(self.compile("a.cubin", payload=product.payload), "")

    def test_spills_are_reported(self):
        sizes = ("tile_m=256", "tile_n=256", "tile_k=8", "thread_m=8", "thread_n=8")
        self.assertIn("spill", self.compile("a.cubin", *(f"--set={size}" for size in sizes)))

    def test_libdevice_is_linked(self):
        payload = EXAMPLE.read_text().replace("arith.maximumf %sum, %zero", "math.tanh %sum")
        self.compile("a.cubin", payload=payload)
        ptx = output_of("graft-opt", "--config=cuda", "--emit=ptx", stdin=payload)
        self.assertIn("ex2.approx", ptx)
        self.assertNotIn(".extern", ptx)

    def test_chip_that_ptxas_lacks(self):
        output = self.folder / "a.cubin"
        result = run("graft-opt", EXAMPLE, "--config=cuda", "--set=chip=sm_20", "-o", output)
        self.assert_fails(result, "made no cubin for sm_20")
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    if not has_ptxas():
        print("skipped: there is no ptxas")
        sys.exit(SKIPPED)
    unittest.main()
