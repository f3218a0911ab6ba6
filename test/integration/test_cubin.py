"""Cubins and fatbins. Skipped where there is no ptxas."""

import struct
import sys
import unittest

from contractions import Product
from harness import EXAMPLE, SKIPPED, FolderTest, has_ptxas, output_of, run

FATBIN = struct.pack("<I", 0xBA55ED50)


def list_images(data):
    """The kind and the chip of each image of the first fatbin in `data`."""
    start = data.index(FATBIN)
    header, size = struct.unpack_from("<HQ", data, start + 6)
    images, position = [], start + header
    while position < start + header + size:
        kind, _, length, payload, chip = struct.unpack_from("<HHIQ12xI", data, position)
        images.append(({1: "ptx", 2: "cubin"}[kind], chip))
        position += length + payload
    return images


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
        self.assert_fails(result, "made no cubin for sm_20", "knows only sm_", "sm_80, ")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_fatbin(self):
        self.compile("a.fatbin", "--emit=fatbin", "--set=chip=sm_80,sm_90")
        temporary = self.folder / "a, b=c"
        temporary.mkdir()
        flags = ["--emit=fatbin", "--set=chip=sm_90, sm_80,sm_90", "-o", self.folder / "b.fatbin"]
        output_of("graft-opt", "--config=cuda", EXAMPLE, *flags, env={"TMPDIR": temporary})
        fatbin = (self.folder / "a.fatbin").read_bytes()
        self.assertEqual(fatbin, (self.folder / "b.fatbin").read_bytes())
        self.assertEqual(
            list_images(fatbin), [("cubin", 80), ("cubin", 90), ("ptx", 80), ("ptx", 90)]
        )
        for chip in ("sm_80", "sm_90"):
            self.compile("a.cubin", f"--set=chip={chip}")
            self.assertIn((self.folder / "a.cubin").read_bytes(), fatbin)

    def test_later_chips_get_ptx_that_they_can_run(self):
        self.compile("a.o", "--emit=object", "--set=chip=sm_90a,sm_100")
        self.assertIn(b".target sm_100", (self.folder / "a.o").read_bytes())

    def test_object_for_several_chips(self):
        self.compile("a.o", "--emit=object", "--set=chip=sm_90,sm_80")
        code = (self.folder / "a.o").read_bytes()
        self.assertEqual(list_images(code), [("cubin", 80), ("cubin", 90)])
        self.assertEqual(code.index(FATBIN) % 8, 0)
        self.assertIn(b".target sm_80", code)
        flags = [
            "--config=cuda",
            "--emit=object",
            "--set=chip=sm_90,sm_80",
            "-o",
            self.folder / "a.o",
        ]
        output_of("graft-opt", EXAMPLE, *flags, env={"GRAFT_CUDA_ROOT": self.folder})
        self.assertIn(b".target sm_80", (self.folder / "a.o").read_bytes())

    def test_kernels_suit_the_oldest_chip(self):
        payload = """func.func @f(%a: tensor<64x64xf16>, %c: tensor<64x64xf32>)
            -> tensor<64x64xf32> {
          %r = linalg.matmul ins(%a, %a : tensor<64x64xf16>, tensor<64x64xf16>)
              outs(%c : tensor<64x64xf32>) -> tensor<64x64xf32>
          return %r : tensor<64x64xf32>
        }"""
        chips = "--set=chip=sm_90,sm_75"
        self.compile("a.fatbin", "--emit=fatbin", chips, payload=payload)
        output_of(
            "graft-run",
            self.write("f.mlir", payload),
            "--config=cuda",
            chips,
            "--device=sim",
            "--check",
        )

    def test_mistakes_in_a_list_of_chips(self):
        for kind, chips, message in (
            ("cubin", "sm_80,sm_90", "--emit=cubin is for one chip"),
            ("ptx", "sm_80,sm_90", "use --emit=fatbin"),
            ("fatbin", "sm_80,sm_91", "unknown chip 'sm_91'; expected one of"),
            ("fatbin", "sm_80,", "unknown chip ''"),
        ):
            flags = [f"--emit={kind}", f"--set=chip={chips}", "-o", self.folder / "a"]
            self.assert_fails(run("graft-opt", EXAMPLE, "--config=cuda", *flags), message)


if __name__ == "__main__":
    if not has_ptxas():
        print("skipped: there is no ptxas")
        sys.exit(SKIPPED)
    unittest.main()
