"""Layers with weights in the cpu config: layouts, packing, narrow types and the first call.

GRAFT_SEEDS=FIRST:END runs other seeds, or more.
"""

import concurrent.futures
import ctypes
import os
import random
import re
import shutil
import unittest

import numpy as np
from harness import FolderTest, output_of
from networks import Convolutions, Layer, Linear, stored
from test_cpu_kernels import CPUS, IS_X86, fenced
from test_cpu_library import call

SEEDS = range(*map(int, os.environ.get("GRAFT_SEEDS", "0:4").split(":")))


def check(layer, function):
    results = [fenced(stored(t.values * 0, t.element), True) for t in layer.results]
    arrays = [fenced(stored(t.values, t.element), True) for t in layer.arguments] + results
    arguments = []
    for array, tensor in zip(arrays, layer.arguments + layer.results, strict=True):
        arguments += [array, *array.shape[: tensor.is_dynamic]]
    assert call(function, *arguments) == 0
    for got, tensor in zip(results, layer.results, strict=True):
        np.testing.assert_array_equal(got, stored(tensor.values, tensor.element))


def after(stage, text, *flags):
    """The body of @f."""
    module = output_of("graft-opt", "--config=cpu", f"--stop-after={stage}", *flags, stdin=text)
    return re.search(r"func.func @f\(.*?\n  }", module, re.DOTALL)[0]


def narrow_matmul(element, wide, *steps):
    """A product with constant weights of `element`, which `steps` turn into %w."""
    layer = Layer(random.Random(0))
    x = layer.argument(np.ones((24, 64), int), element if wide == "i32" else wide)
    w = layer.constant(np.arange(64 * 64).reshape(64, 64) % 5, element)
    out = layer.fill(0, (24, 64), wide)
    body = [*steps, f"%p = arith.mul{wide[0]} %x, %w : {wide}"]
    body.append(f"%y = arith.add{wide[0]} %out, %p : {wide}")
    inputs = [(x, "mk"), (w, "kn")]
    layer.results = [layer.generic("mnk", inputs, (out, "mn"), body, x.values @ w.values)]
    return layer


INT8 = "i8", "i32", "%x = arith.extsi %x0 : i8 to i32", "%w = arith.extsi %x1 : i8 to i32"


class Layers(FolderTest):
    def load(self, layers, name, *flags):
        path = self.folder / f"{name}.so"
        text = "".join(layer.text(f"f{i}") for i, layer in enumerate(layers))
        output_of("graft-opt", "--config=cpu", *flags, "-o", path, stdin=text)
        return ctypes.CDLL(path)

    def check_random(self, kind, count):
        for seed in SEEDS:
            rng = random.Random(seed)
            params = {"cpu": (CPUS[:1] + CPUS)[seed % (len(CPUS) + 1)]}
            params["threads"] = rng.choice([1, 1, 2, 3])
            if rng.random() < 0.5:
                params |= {
                    "tile_rows": rng.choice([0, 0, 1, 5]),
                    "tile_vectors": rng.choice([0, 0, 1, 3]),
                    "block_columns": rng.choice([0, 1, 64]),
                    "block_depth": rng.choice([0, 7, 16, 40]),
                }
            layers = [kind(rng) for _ in range(count)]
            library = self.load(layers, seed, *(f"--set={k}={v}" for k, v in params.items()))
            for i, layer in enumerate(layers):
                with self.subTest(seed=seed, params=params, function=i):
                    check(layer, library[f"f{i}"])

    def test_random_convolutions(self):
        self.check_random(Convolutions, 3)

    def test_random_products(self):
        self.check_random(Linear, 10)

    def test_a_chain_of_convolutions_is_a_kernel_each(self):
        text = f"""!narrow = tensor<1x8x12x12xf32>
        !wide = tensor<1x32x12x12xf32>
        !padded = tensor<1x32x14x14xf32>
        func.func @f(%x: !narrow) -> !narrow {{
          %zero = arith.constant 0.0 : f32
          %a = arith.constant dense<"0x{bytes(range(64)).hex() * 16}"> : tensor<32x8x1x1xf32>
          %b = arith.constant dense<"0x{bytes(range(64)).hex() * 18}"> : tensor<32x3x3xf32>
          %c = arith.constant dense<"0x{bytes(range(64)).hex() * 16}"> : tensor<8x32x1x1xf32>
          %zeros = arith.constant dense<0.0> : !wide
          %0 = linalg.conv_2d_nchw_fchw ins(%x, %a : !narrow, tensor<32x8x1x1xf32>)
            outs(%zeros : !wide) -> !wide
          %1 = tensor.pad %0 low[0, 0, 1, 1] high[0, 0, 1, 1] {{
            ^bb0(%n: index, %k: index, %h: index, %w: index): tensor.yield %zero : f32
          }} : !wide to !padded
          %2 = linalg.depthwise_conv_2d_nchw_chw ins(%1, %b : !padded, tensor<32x3x3xf32>)
            outs(%zeros : !wide) -> !wide
          %3 = linalg.conv_2d_nchw_fchw ins(%2, %c : !wide, tensor<8x32x1x1xf32>)
            outs(%x : !narrow) -> !narrow
          return %3 : !narrow
        }}"""
        body = after("kernels", text)
        self.assertEqual(
            re.findall(r"memref.alloc.*memref<(\w+)>", body), ["1x14x14x32xf32", "1x12x12x32xf32"]
        )
        # The two kernels between them fill the border.
        self.assertEqual(
            re.findall(r"call @graft\.(\w+)", body),
            ["prepare", "panels", "loops", "loops", "windows", "panels"],
        )

    def test_a_scaled_input_is_no_filter(self):
        """It is computed once, and the weights beside it are packed."""
        for is_dynamic in (False, True):
            layer = Layer(random.Random(0))
            x = layer.argument(layer.numbers.integers(-3, 4, (2, 9, 520)), is_dynamic=is_dynamic)
            scale = layer.constant(layer.numbers.integers(-3, 4, 520))
            w = layer.constant(layer.numbers.integers(-3, 4, (520, 520)))
            sums = x.values * scale.values @ w.values
            out = layer.fill(0, sums.shape, is_dynamic=is_dynamic), "bmn"
            body = ["%s = arith.mulf %x0, %x1 : f32", "%p = arith.mulf %s, %x2 : f32"]
            body.append("%y = arith.addf %out, %p : f32")
            y = layer.generic("bmnk", [(x, "bmk"), (scale, "k"), (w, "kn")], out, body, sums)
            body = ["%y = arith.negf %x0 : f32"]
            layer.results = [layer.generic("bmn", [(y, "bmn")], out, body, -sums)]
            calls = re.findall(r"call @graft\.(\w+)", after("kernels", layer.text("f")))
            self.assertEqual(calls, ["prepare", "loops", "panels"])
            check(layer, self.load([layer], is_dynamic).f0)

    def test_narrow_weights_stay_narrow(self):
        steps = "%x = arith.negf %x0 : f32", "%w = arith.sitofp %x1 : i8 to f32"
        text = narrow_matmul("i8", "f32", *steps).text("f")
        sizes = re.findall(r"@graft.prepared.\w+ : memref<(\w+)>", after("kernels", text))
        self.assertEqual(sizes, ["4096xi8"])

    @unittest.skipUnless(IS_X86, "names x86 CPUs")
    def test_narrow_products_use_dot_instructions(self):
        bfloat = "bf16", "f32", "%n = arith.truncf %x0 : f32 to bf16"
        bfloat += "%x = arith.extf %n : bf16 to f32", "%w = arith.extf %x1 : bf16 to f32"
        for how, settings, instruction in [
            (INT8, "cpu=cascadelake", r"vpdpbusd\s.*zmm"),
            (INT8, "cpu=alderlake", r"vpdpbusd\s.*ymm"),
            (INT8, "cpu=skylake-avx512", r"vpmaddwd\s.*zmm"),
            (INT8, "cpu=neoverse-n1 triple=aarch64-linux-gnu", r"sdot\s"),
            (bfloat, "cpu=znver4", r"vdpbf16ps\s.*zmm"),
        ]:
            flags = ["--config=cpu", "--emit=asm", *(f"--set={x}" for x in settings.split())]
            code = output_of("graft-opt", *flags, stdin=narrow_matmul(*how).text("f"))
            self.assertGreaterEqual(len(re.findall(instruction, code)), 8, settings)

    @unittest.skipUnless(shutil.which("qemu-aarch64"), "needs qemu")
    def test_sdot_is_exact(self):
        rng = random.Random(0)
        layers = (Linear(rng) for _ in range(100))
        layers = [x for x in layers if x.wide == "i32" and x.extents["m"] > 4]
        layers = [x for x in layers if not x.results[0].is_dynamic][:4]
        flags = "--config=cpu", "--set=triple=aarch64-linux-gnu", "--set=cpu=neoverse-n1"
        for layer in layers:
            path = self.write("layer.mlir", layer.text("f"))
            self.assertIn(
                "matches", output_of("graft-run", path, *flags, "--device=qemu", "--check")
            )

    def test_first_calls_may_start_together(self):
        layer = Convolutions(random.Random(1))
        function = self.load([layer], "together").f0
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: check(layer, function), range(8)))


if __name__ == "__main__":
    unittest.main()
