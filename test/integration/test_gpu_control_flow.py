"""Branches, loops and single accesses on GPUs, whose host runs none of them, against NumPy."""

import unittest

import numpy as np
from harness import FolderTest, run

TARGETS = [["--config=cuda", "--device=sim"], ["--config=vulkan"]]
CONSTANTS = """%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32"""
X = np.int32([5, -3, 8, 13, -21, 34, 2, 7])
ROW = "tensor<8xi32>"


def guarded_map(condition, body):
    """Maps %x by `body`, from %a to %r, if `condition` holds of %k."""
    return f"""func.func @f(%x: {ROW}, %k: index) -> {ROW} {{
      {CONSTANTS}
      %d = arith.index_cast %k : index to i32
      %holds = arith.cmpi {condition} : index
      %y = scf.if %holds -> {ROW} {{
        %e = tensor.empty() : {ROW}
        %m = linalg.map ins(%x : {ROW}) outs(%e : {ROW}) (%a: i32, %out: i32) {{
          {body}
          linalg.yield %r : i32
        }}
        scf.yield %m : {ROW}
      }} else {{
        scf.yield %x : {ROW}
      }}
      return %y : {ROW}
    }}"""


def with_temporary(opening, extent):
    """After `opening`, adds to %out the sum of the first %m squares of %x, kept in a temporary."""
    return f"""func.func @f(%out: memref<i32>, %x: memref<?xi32>, %k: index) {{
      {CONSTANTS}
      %n = memref.dim %x, %c0 : memref<?xi32>
      {opening} {{
        {extent}
        %t = memref.alloc(%m) : memref<?xi32>
        %s = memref.subview %x[0] [%m] [1] : memref<?xi32> to !part
        linalg.copy ins(%s : !part) outs(%t : memref<?xi32>)
        linalg.dot ins(%t, %t : memref<?xi32>, memref<?xi32>) outs(%out : memref<i32>)
        memref.dealloc %t : memref<?xi32>
      }}
      return
    }}""".replace("!part", "memref<?xi32, strided<[1]>>")


def on_buffer(body):
    return f"""func.func @f(%x: memref<8xi32>, %k: index) {{
      {CONSTANTS}
      {body}
      return
    }}"""


class ControlFlowTest(FolderTest):
    def execute(self, text, inputs, target):
        flags = []
        for i, value in enumerate(inputs):
            if isinstance(value, np.ndarray):
                np.save(self.folder / f"{i}.npy", value)
                value = f"{i}.npy"
            flags.append(f"--input={value}")
        payload = self.write("p.mlir", text)
        return run("graft-run", payload, *target, *flags, "--output=y.npy", cwd=self.folder)

    def assert_gives(self, text, inputs, expected):
        for target in TARGETS:
            with self.subTest(text, inputs=inputs, target=target):
                result = self.execute(text, inputs, target)
                self.assertEqual(result.returncode, 0, result.stderr)
                np.testing.assert_array_equal(np.load(self.folder / "y.npy"), expected)


class Guards(ControlFlowTest):
    def test_a_division_of_tensors_stays_in_its_branch(self):
        for op, function in [("remsi", np.fmod), ("floordivsi", np.floor_divide)]:
            text = guarded_map("ne, %k, %c0", f"%r = arith.{op} %a, %d : i32")
            self.assert_gives(text, [X, 0], X)
            self.assert_gives(text, [X, 4], function(X, 4))

    def test_a_range_that_is_too_long_for_its_counter(self):
        text = f"""func.func @f(%x: {ROW}) -> {ROW} {{
          %from = arith.constant -100 : i8
          %to = arith.constant 100 : i8
          %step = arith.constant 50 : i8
          %y = scf.for %i = %from to %to step %step iter_args(%sum = %x) -> {ROW} : i8 {{
            %next = linalg.add ins(%sum, %x : {ROW}, {ROW}) outs(%sum : {ROW}) -> {ROW}
            scf.yield %next : {ROW}
          }}
          return %y : {ROW}
        }}"""
        self.assert_gives(text, [X], 5 * X)

    def test_a_read_stays_in_its_branch(self):
        body = f"""%v = vector.transfer_read %x[%k], %zero {{in_bounds = [true]}}
            : {ROW}, vector<4xi32>
          %r = vector.reduction <add>, %v, %a : vector<4xi32> into i32"""
        text = guarded_map("ule, %k, %c4", body)
        self.assert_gives(text, [X, 10**6], X)
        self.assert_gives(text, [X, 3], X + X[3:7].sum())

    def test_a_division_of_scalars_stays_in_its_branch_or_loop(self):
        for opening in [
            "%holds = arith.cmpi ne, %k, %c0 : index scf.if %holds",
            "scf.for %i = %c0 to %k step %c1",
        ]:
            text = on_buffer(f"""{opening} {{
              %q = arith.remui %c4, %k : index
              %r = arith.index_cast %q : index to i32
              memref.store %r, %x[%c0] : memref<8xi32>
            }}""")
            self.assert_gives(text, [X, 0], X)
            self.assert_gives(text, [X, 3], [1, *X[1:]])


class Temporaries(ControlFlowTest):
    BRANCH = "%holds = arith.cmpi sgt, %n, %k : index scf.if %holds"
    LOOP = "scf.for %i = %c0 to %k step %c1"

    def assert_sums(self, text, k, count, trips=1):
        self.assert_gives(text, [0, X, k], trips * (X[:count] ** 2).sum())

    def test_an_extent_may_be_negative_where_it_is_not_used(self):
        rest = "%rest = arith.subi %n, %k : index"
        of_view = """%v = memref.reinterpret_cast %x to offset: [0], sizes: [%rest, 2],
            strides: [2, 1] : memref<?xi32> to memref<?x2xi32>
          %w = memref.collapse_shape %v [[0, 1]] : memref<?x2xi32> into memref<?xi32>
          %m = memref.dim %w, %c0 : memref<?xi32>"""
        for extent, count in [
            ("%m = arith.subi %n, %k : index", 3),
            (f"{rest} %m = arith.ceildivui %rest, %c4 : index", 1),
            (f"{rest} {of_view}", 6),
        ]:
            text = with_temporary(self.BRANCH, extent)
            self.assert_sums(text, 20, 0)
            self.assert_sums(text, 5, count)

    def test_an_extent_may_divide_by_the_trip_count(self):
        for extent in [
            "%m = arith.divui %n, %k : index",
            "%m = arith.floordivsi %n, %k : index",
            "%m = affine.min affine_map<()[n, k] -> (n floordiv k, 5)>()[%n, %k]",
        ]:
            text = with_temporary(self.LOOP, extent)
            self.assert_sums(text, 0, 0)
            self.assert_sums(text, 3, 2, trips=3)

    def test_a_negative_extent_that_is_used_is_reported(self):
        text = with_temporary(self.LOOP, "%m = arith.subi %n, %k : index")
        for target in TARGETS:
            self.assert_fails(self.execute(text, [0, X, 9], target), "extent that is negative")

    def test_a_branch_yields_an_extent_from_a_division(self):
        text = f"""func.func @f(%x: tensor<?xi32>, %k: index) -> i32 {{
          {CONSTANTS}
          %n = tensor.dim %x, %c0 : tensor<?xi32>
          %sum = scf.for %i = %c0 to %k step %c1 iter_args(%s = %zero) -> i32 {{
            %first = arith.cmpi eq, %i, %c0 : index
            %m = arith.divui %n, %k : index
            %part = scf.if %first -> tensor<?xi32> {{
              %p = tensor.extract_slice %x[0] [%m] [1] : tensor<?xi32> to tensor<?xi32>
              %q = arith.muli %p, %p : tensor<?xi32>
              scf.yield %q : tensor<?xi32>
            }} else {{
              %p = tensor.extract_slice %x[%i] [%m] [1] : tensor<?xi32> to tensor<?xi32>
              scf.yield %p : tensor<?xi32>
            }}
            %v = tensor.extract %part[%i] : tensor<?xi32>
            %next = arith.addi %s, %v : i32
            scf.yield %next : i32
          }}
          return %sum : i32
        }}"""
        self.assert_gives(text, [X, 0], 0)
        self.assert_gives(text, [X, 2], X[0] ** 2 + X[2])


class ParallelLoops(ControlFlowTest):
    def test_reductions(self):
        text = on_buffer("""%r:2 = scf.parallel (%i, %j) = (%c0, %c1) to (%k, %c4) step (%c4, %c1)
            init(%zero, %zero) -> (i32, i32) {
          %at = arith.addi %i, %j : index
          %v = memref.load %x[%at] : memref<8xi32>
          scf.reduce(%v, %v : i32, i32) {
          ^bb0(%a: i32, %b: i32):
            %sum = arith.addi %a, %b : i32
            scf.reduce.return %sum : i32
          }, {
          ^bb0(%a: i32, %b: i32):
            %most = arith.maxsi %a, %b : i32
            scf.reduce.return %most : i32
          }
        }
        memref.store %r#0, %x[%c0] : memref<8xi32>
        memref.store %r#1, %x[%c1] : memref<8xi32>""")
        terms = X.reshape(2, 4)[:, 1:]
        self.assert_gives(text, [X, 8], [terms.sum(), terms.max(), *X[2:]])
        self.assert_gives(text, [X, 0], [0, 0, *X[2:]])

    def test_within_a_sequential_loop(self):
        text = on_buffer("""scf.for %t = %c0 to %k step %c1 {
          affine.parallel (%i) = (0) to (8) {
            %v = affine.load %x[%i] : memref<8xi32>
            %twice = arith.addi %v, %v : i32
            affine.store %twice, %x[%i] : memref<8xi32>
          }
        }""")
        self.assert_gives(text, [X, 3], X * 8)


class NestedOps(ControlFlowTest):
    def test_a_linalg_op_in_the_body_of_another(self):
        body = f"""%start = tensor.from_elements %a : tensor<i32>
          %dot = linalg.dot ins(%x, %x : {ROW}, {ROW}) outs(%start : tensor<i32>) -> tensor<i32>
          %r = tensor.extract %dot[] : tensor<i32>"""
        # The first condition folds, which leaves the op at the top level.
        for condition in ("eq, %c0, %c0", "ne, %k, %c0"):
            self.assert_gives(guarded_map(condition, body), [X, 1], X + X @ X)


class HostAccesses(ControlFlowTest):
    def test_affine_accesses_keep_their_order(self):
        text = on_buffer("""%a = affine.load %x[symbol(%k)] : memref<8xi32>
          %at = arith.index_cast %a : i32 to index
          %b = affine.load %x[symbol(%at) + 1] : memref<8xi32>
          affine.store %b, %x[symbol(%k)] : memref<8xi32>
          affine.store %a, %x[7] : memref<8xi32>""")
        self.assert_gives(text, [X, 0], [X[6], *X[1:7], X[0]])

    def test_vector_accesses_keep_their_order(self):
        text = on_buffer("""%low = vector.load %x[%c0] : memref<8xi32>, vector<4xi32>
          %high = vector.transfer_read %x[%k], %zero : memref<8xi32>, vector<4xi32>
          vector.store %high, %x[%c0] : memref<8xi32>, vector<4xi32>
          vector.transfer_write %low, %x[%k] : vector<4xi32>, memref<8xi32>""")
        self.assert_gives(text, [X, 6], [*X[6:], 0, 0, *X[4:6], *X[:2]])

    def test_a_transfer_whose_rows_may_be_out_of_bounds(self):
        text = f"""func.func @f(%x: memref<4x2xi32>, %k: index) {{
          {CONSTANTS}
          %v = vector.transfer_read %x[%k, %c0], %zero : memref<4x2xi32>, vector<2x2xi32>
          %w = arith.muli %v, %v : vector<2x2xi32>
          vector.transfer_write %w, %x[%k, %c0] : vector<2x2xi32>, memref<4x2xi32>
          return
        }}"""
        rows = X.reshape(4, 2)
        self.assert_gives(text, [rows, 3], [*rows[:3], rows[3] ** 2])


if __name__ == "__main__":
    unittest.main()
