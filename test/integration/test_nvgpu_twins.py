"""The twin of rewrite_matmul_as_mma_sync computes a product on the simulator, as does its op."""

import unittest

import numpy as np
from harness import output_of
from kernels import KernelTest, launch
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

    def test_bf16_through_the_shipped_config(self):
        """Lane 4g + t has the columns 2t and 2t + 1, of the rows g and g + 8."""
        rng, (g, t) = np.random.default_rng(0), np.divmod(np.arange(32), 4)

        def spread(matrix):
            rows, columns = (range(0, extent, 8) for extent in matrix.shape)
            places = [(g + r, 2 * t + c + i) for c in columns for r in rows for i in (0, 1)]
            return np.stack([matrix[place] for place in places], 1).astype("f4")

        for depth in (8, 16):
            a, b, c = (rng.integers(-4, 5, shape) for shape in ((16, depth), (8, depth), (16, 8)))
            arrays, body, types = {"a": spread(a), "b": spread(b), "c": spread(c)}, "", []
            for name, array in arrays.items():
                flat, rows = f"vector<{array.shape[1]}xf32>", f"vector<{array.shape[1] // 2}x2x"
                types.append(rows + ("f32>" if name == "c" else "bf16>"))
                body += f"%{name}.0 = vector.load %{name}[%tx, %c0] : !{name}, {flat}\n"
                body += f"%{name}.1 = vector.shape_cast %{name}.0 : {flat} to {rows}f32>\n"
                if name != "c":
                    body += f"%{name}.2 = arith.truncf %{name}.1 : {rows}f32> to {types[-1]}\n"
                np.save(self.folder / f"{name}.npy", array)
            body += f"""%d = nvgpu.mma.sync(%a.2, %b.2, %c.1) {{mmaShape = [16, 8, {depth}]}}
                : ({", ".join(types)}) -> {types[2]}
            %flat = vector.shape_cast %d : {types[2]} to vector<4xf32>
            vector.store %flat, %c[%tx, %c0] : !c, vector<4xf32>"""
            flags = [f"--{key}={name}.npy" for key in ("input", "output") for name in arrays]
            command = "graft-run", "-", "--config=cuda", "--device=sim", *flags
            output_of(*command, stdin=launch(body, arrays), cwd=self.folder)
            assert_array_equal(np.load(self.folder / "c.npy"), spread(a @ b.T + c))


if __name__ == "__main__":
    unittest.main()
