"""examples/micro-kernel: its tutorial, and its schedule on other products."""

import ctypes
import random
import shutil
import unittest

import tutorials
from harness import SOURCE, FolderTest, output_of
from networks import Convolutions, Linear
from test_cpu_constants import check
from test_cpu_kernels import Product

# Any tile, by plain loops. It counts its calls.
COUNTING = """#include <stdint.h>
int64_t calls;
void tile_6x16(int64_t depth, const float *left, int64_t down, int64_t along, const float *right,
               float *sums) {
  __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < ROWS; ++i)
    for (int j = 0; j < COLUMNS; ++j) {
      float sum = 0;
      for (int64_t k = 0; k < depth; ++k)
        sum += left[i * down + k * along] * right[k * COLUMNS + j];
      sums[i * COLUMNS + j] = sum;
    }
}"""


class MicroKernel(FolderTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCE / "examples/micro-kernel", self.folder, dirs_exist_ok=True)

    def test_tutorial(self):
        tutorials.follow("micro-kernel.md", self.folder, {})

    def test_other_products_and_tiles(self):
        schedule = (self.folder / "schedule.mlir").read_text()
        for seed, (rows, columns) in enumerate([(6, 16), (3, 10), (9, 48)]):
            code, path = self.folder / f"libtile{seed}.so", self.folder / f"{seed}.so"
            sizes = f"-DROWS={rows}", f"-DCOLUMNS={columns}"
            output_of("cc", "-shared", "-fPIC", *sizes, self.write("any.c", COUNTING), "-o", code)
            text = schedule.replace("tile_rows = 6", f"tile_rows = {rows}")
            text = text.replace("tile_columns = 16", f"tile_columns = {columns}")
            self.write("schedule.mlir", text)

            rng = random.Random(seed)
            layers = [Convolutions(rng), *(Linear(rng) for _ in range(4))]
            products = [Product(rng) for _ in range(4)]
            text = "".join(case.text(f"f{i}") for i, case in enumerate(layers + products))
            flags = [f"--set=code={code}", f"--set=threads={seed + 1}"]
            flags += [f"--config={self.folder}/micro.yaml", f"--set=block_depth={seed * 10}"]
            output_of("graft-opt", *flags, "-o", path, stdin=text)
            library = ctypes.CDLL(path)
            with self.subTest(rows=rows, columns=columns):
                for i, layer in enumerate(layers):
                    check(layer, library[f"f{i}"])
                for i, product in enumerate(products, len(layers)):
                    product.check(library[f"f{i}"])
                self.assertGreater(ctypes.c_int64.in_dll(ctypes.CDLL(code), "calls").value, 0)


if __name__ == "__main__":
    unittest.main()
