"""The twin of rewrite_matmul_as_mma_sync computes a product on the simulator."""

import unittest

import numpy as np
from kernels import KernelTest
from numpy.testing import assert_array_equal

SCHEDULE = """!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.graft.nvgpu.rewrite_matmul_as_mma_sync %matmul : (!op) -> ()
    transform.yield
  }
}"""
FLAGS = ["--graft-interpreter", "--test-transform-dialect-erase-schedule"]
# The last warp computes the product.
BODY = """%next = affine.apply affine_map<(x) -> (x + 32)>(%tx)
%last = arith.cmpi uge, %next, %cWIDTH : index
scf.if %last { linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) }"""


class MmaSync(KernelTest):
    def test_products(self):
        rng = np.random.default_rng(0)
        for dtype, depth, block in [("f4", 4, (32, 1, 1)), ("f2", 16, (64, 1, 1))]:
            with self.subTest(dtype=dtype):
                shapes = (16, depth), (depth, 8), (16, 8)
                a, b, c = (rng.integers(-4, 5, shape).astype(dtype) for shape in shapes)
                body = BODY.replace("WIDTH", str(block[0]))
                arrays = {"a": a, "b": b, "c": c}
                got = self.compute(body, arrays, *FLAGS, block=block, top=SCHEDULE)
                assert_array_equal(got, a @ b + c)


if __name__ == "__main__":
    unittest.main()
