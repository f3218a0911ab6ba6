"""A `linalg.map` whose body reads its init, which MLIR takes for unread, against NumPy."""

import unittest

import numpy as np
from harness import FolderTest, output_of

PAYLOAD = """
!t = tensor<2x2xf32>
!op = !transform.any_op
func.func @f(%a: !t) -> (!t, !t) {{
  %product = linalg.matmul ins(%a, %a : !t, !t) outs(%a : !t) -> !t
  %init = linalg.negf ins(%a : !t) outs(%a : !t) -> !t
  %r = linalg.map ins(%product : !t) outs(%init : !t) (%x: f32, %old: f32) {{
    %difference = arith.subf %x, %old : f32
    linalg.yield %difference : f32
  }}
  return %r, %init : !t, !t
}}
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !op) {{
    %product = transform.structured.match ops{{["linalg.matmul"]}} in %root : (!op) -> !op
    %map = transform.structured.match ops{{["linalg.map"]}} in %root : (!op) -> !op
    {}
    transform.yield
  }}
}}"""
STEPS = {
    "none": "",
    "promote_tensor": """
        %init = transform.get_operand %map[1] : (!op) -> !transform.any_value
        %copy = transform.structured.promote_tensor %init : !transform.any_value""",
    "fuse_consumer": """
        %tile, %loop = transform.structured.tile_using_for %product tile_sizes [0, 0, 1]
          : (!op) -> (!op, !op)
        %fused:2 = transform.graft.structured.fuse_consumer %map into %loop
          : (!op, !op) -> (!op, !op)""",
    "one_shot_bufferize": """
        %f = transform.get_parent_op %map : (!op) -> !op
        %new = transform.bufferization.one_shot_bufferize %f : (!op) -> !op""",
    "convert_to_loops": """
        %buffer, %ops = transform.structured.bufferize_to_allocation %map : !op
        %new = transform.structured.match ops{["linalg.map"]} in %root : (!op) -> !op
        %loops = transform.structured.convert_to_loops %new : (!op) -> !op""",
}


class MapInit(FolderTest):
    def test_steps(self):
        a = np.array([[1, 2], [3, 4]], "f4")
        np.save(self.folder / "a.npy", a)
        for name, steps in STEPS.items():
            with self.subTest(name):
                output_of(
                    *("graft-run", "-", "--graft-interpreter", "--config=cpu", "--check"),
                    *("--input=a.npy", "--output=r.npy"),
                    stdin=PAYLOAD.format(steps),
                    cwd=self.folder,
                )
                np.testing.assert_array_equal(np.load(self.folder / "r.npy"), a @ a + 2 * a)


if __name__ == "__main__":
    unittest.main()
