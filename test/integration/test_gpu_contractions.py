"""Contractions and convolutions on the simulator, by FMA and on tensor cores, against NumPy.

The inputs are small integers, so every sum is exact whatever its order.
"""

import json
import unittest

import numpy as np
from contractions import Product
from harness import FolderTest, output_of

BIG = ("tile_m=128", "tile_n=128", "tile_k=8", "thread_n=8")
BIG_MMA = ("mma_tile_m=128", "mma_tile_n=128")
CONVOLUTIONS = {
    "nhwc_hwcf": ("b,y+r,x+s,c", "r,s,c,n", "b,y,x,n"),
    "nhwc_fhwc strided": ("b,y*2+r,x*2+s*2,c", "n,r,s,c", "b,y,x,n"),
    "nchw_fchw": ("b,c,y+r,x+s", "n,c,r,s", "b,n,y,x"),
}


def layouts():
    return [(a, b, "m,n") for a in ("m,k", "k,m") for b in ("k,n", "n,k")]


class Contractions(FolderTest):
    def compile(self, product, *settings):
        """The PTX, and the kernels of the launch description."""
        flags = [self.write("f.mlir", product.payload), *(f"--set={s}" for s in settings)]
        output_of("graft-opt", "--config=cuda", *flags, "--emit=ptx", "-o", self.folder / "f.ptx")
        kernels = json.loads((self.folder / "f.json").read_text())["kernels"]
        return (self.folder / "f.ptx").read_text(), *kernels

    def check(self, product, *settings):
        with self.subTest(f"{product} {settings}"):
            flags = [self.write("f.mlir", product.payload), *(f"--set={s}" for s in settings)]
            inputs, expected = product.make_numbers()
            for i, values in enumerate(inputs):
                np.save(self.folder / f"{i}.npy", values)
                flags.append(f"--input={self.folder}/{i}.npy")
            flags.append(f"--output={self.folder}/out.npy")
            output_of("graft-run", "--config=cuda", "--device=sim", "--check", *flags)
            np.testing.assert_array_equal(np.load(self.folder / "out.npy"), expected)

    def test_layouts(self):
        for maps in layouts():
            self.check(Product(maps, m=132, n=136, k=44), *BIG)
            self.check(Product(maps, "f16", m=136, n=72, k=168), *BIG_MMA)

    def test_rows_that_are_not_aligned(self):
        for maps in layouts()[::3]:
            self.check(Product(maps, m=67, n=35, k=21))
            self.check(Product(maps, "f16", m=67, n=35, k=71))
            self.check(Product(maps, "f16", m=68, n=34, k=44))

    def test_dynamic_shapes(self):
        for element in ("f32", "f16"):
            for m, n, k in ((130, 24, 72), (5, 131, 3), (8, 8, 0)):
                product = Product(element=element, dynamic=True, m=m, n=n, k=k)
                self.check(product, "tile_m=32", "tile_n=32", "mma_tile_m=32", "mma_tile_n=32")

    def test_convolutions(self):
        for maps in CONVOLUTIONS.values():
            for element, channels in (("f32", 3), ("f32", 16), ("f16", 8)):
                self.check(Product(maps, element, b=2, y=5, x=6, n=24, r=3, s=2, c=channels))

    def test_padding_a_view_and_zero_points(self):
        x, padded, w = "tensor<2x9x9x8xf16>", "tensor<2x11x11x8xf16>", "tensor<3x3x8x16xf16>"
        y, a, b, c = (f"tensor<{t}>" for t in ("2x9x9x16xf32", "20x48xi8", "48x36xi8", "20x36xi32"))
        payload = f"""func.func @f(%x: {x}, %w: {w}, %y: {y}, %all: tensor<40x50xi8>, %b: {b},
                                   %z: i32, %c: {c}) -> ({y}, {c}) {{
          %zero = arith.constant 0.0 : f16
          %p = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {{
          ^bb0(%i: index, %j: index, %k: index, %l: index):
            tensor.yield %zero : f16
          }} : {x} to {padded}
          %r = linalg.conv_2d_nhwc_hwcf ins(%p, %w : {padded}, {w}) outs(%y : {y}) -> {y}
          %a = tensor.extract_slice %all[0, 2] [20, 48] [2, 1] : tensor<40x50xi8> to {a}
          %q = linalg.quantized_matmul ins(%a, %b, %z, %z : {a}, {b}, i32, i32)
                                       outs(%c : {c}) -> {c}
          return %r, %q : {y}, {c}
        }}"""
        output_of("graft-run", "-", "--config=cuda", "--device=sim", "--check", stdin=payload)

    def test_batches_in_bands_of_tiles(self):
        product = Product(("b,m,k", "b,k,n", "b,m,n"), b=2, m=85, n=20, k=9)
        self.check(product, "tile_m=8", "tile_n=8")

    def test_blocks_share_a_long_depth(self):
        batched = ("b,m,k", "b,k,n", "b,m,n")
        for product in (
            Product(batched, epilogue=True, b=2, m=5, n=12, k=2075),
            Product(element="f16", epilogue=True, m=20, n=8, k=2600),
        ):
            self.check(product)
            _, first, _ = self.compile(product)
            self.assertGreaterEqual(first["grid"][0], 10)

    def test_scalar_accesses(self):
        product = Product(element="f16", m=40, n=48, k=24)
        self.check(product, "vector_bytes=4")
        self.check(product, "vector_bytes=4", "tensor_cores=0")
        self.assertNotIn("cp.async", self.compile(product, "vector_bytes=4")[0])

    def test_tensor_cores_by_default(self):
        for m, n, k in ((256, 128, 192), (250, 130, 200)):
            product = Product(element="f16", epilogue=True, m=m, n=n, k=k)
            self.check(product)
            ptx, _ = self.compile(product)
            self.assertIn("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", ptx)
            self.assertIn("ldmatrix", ptx)
            self.assertIn("cp.async.cg.shared.global", ptx)

    def test_bf16(self):
        product = Product(element="bf16", m=40, n=48, k=72)
        self.assertIn("f32.bf16.bf16.f32", self.compile(product)[0])
        source = self.write("f.mlir", product.payload)
        output_of("graft-run", source, "--config=cuda", "--device=sim", "--check")

    def test_i8(self):
        for maps, signs in zip(layouts(), ("ss", "us", "su", "uu"), strict=True):
            product = Product(maps, "i8", signs=signs, m=144, n=80, k=208)
            self.check(product, *BIG_MMA)
            kinds = ".".join(f"{sign}8" for sign in signs)
            self.assertIn(f"m16n8k32.row.col.s32.{kinds}.s32", self.compile(product)[0])
        for maps in layouts()[::3]:
            self.check(Product(maps, "i8", epilogue=True, m=67, n=34, k=70), "mma_tile_k=16")
        self.check(Product(element="i8", dynamic=True, m=40, n=48, k=48), "mma_tile_m=32")
        self.check(Product(element="i8", m=8, n=20, k=2100))
        self.check(Product(CONVOLUTIONS["nhwc_hwcf"], "i8", b=2, y=5, x=6, n=24, r=3, s=2, c=8))

    def test_a_sum_of_i8_wraps(self):
        product = Product(element="i8", m=16, n=16, k=32)
        inputs = ["--input=127", "--input=127", "--input=2147483647", "--input=0"]
        flags = ["--config=cuda", "--device=sim", f"--output={self.folder}/out.npy"]
        output_of("graft-run", "-", *flags, *inputs, stdin=product.payload)
        np.testing.assert_array_equal(np.load(self.folder / "out.npy"), 32 * 127**2 - 1 - 2**31)

    def test_tf32(self):
        for maps in layouts():
            self.check(Product(maps, m=136, n=72, k=44), "tf32=1", *BIG_MMA)
        self.check(Product(layouts()[2], epilogue=True, m=13, n=35, k=21), "tf32=1")
        product = Product(m=16, n=16, k=8)
        self.assertNotIn("mma.sync", self.compile(product)[0])
        # Three quarters of the last place of a TF32 round up.
        inputs = [f"--input={value}" for value in (1 + 3 / 4096, 1, 0, 0)]
        flags = ["--config=cuda", "--device=sim", f"--output={self.folder}/out.npy"]
        output_of("graft-run", "-", *flags, "--set=tf32=1", *inputs, stdin=product.payload)
        np.testing.assert_array_equal(np.load(self.folder / "out.npy"), 8 * (1 + 1 / 1024))

    def test_fma_without_tensor_cores(self):
        for setting in ("chip=sm_75", "tensor_cores=0"):
            ptx, _ = self.compile(Product(element="f16", m=64, n=64, k=64), setting)
            self.assertNotIn("mma.sync", ptx)
            self.assertIn("fma.rn.f32", ptx)

    def test_tensor_core_sizes(self):
        names = ("mma_tile_m", "mma_tile_n", "mma_tile_k", "mma_warp_m", "mma_warp_n", "mma_stages")
        for sizes in ((128, 256, 64, 64, 64, 3), (16, 16, 16, 16, 16, 2), (64, 32, 128, 16, 16, 5)):
            product = Product(element="f16", m=136, n=264, k=264)
            self.check(product, *map("{}={}".format, names, sizes))

    def test_shared_memory_fits_the_chip(self):
        product = Product(element="f16", m=4096, n=4096, k=4096)
        requested = ("mma_tile_n=256", "mma_tile_k=64", "mma_stages=3", "shared_bytes=1000000")
        for chip, size in (("sm_90", 144 << 10), ("sm_86", 72 << 10)):
            _, kernel = self.compile(product, *requested, f"chip={chip}")
            self.assertEqual(kernel["dynamic_shared_bytes"], size)
        _, kernel = self.compile(Product(m=4096, n=4096, k=4096), "shared_bytes=8192")
        self.assertLessEqual(kernel["shared_bytes"], 8192)

    def test_tiles_suit_the_shape_unless_they_are_given(self):
        for m, n, settings, blocks in (
            (4096, 4096, (), 32 * 32),
            (512, 512, (), 8 * 16),
            (512, 512, BIG, 4 * 4),
            (32768, 8, (), 256),
        ):
            _, kernel = self.compile(Product(m=m, n=n, k=64), *settings)
            self.assertEqual(kernel["grid"], [blocks, 1, 1])


if __name__ == "__main__":
    unittest.main()
