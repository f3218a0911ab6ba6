"""Payloads that MLIR's own canonicalization or bufferization gets wrong, against NumPy."""

import unittest

import numpy as np
from harness import FolderTest, output_of

CPU, SIM, VULKAN = ["--config=cpu"], ["--config=cuda", "--device=sim"], ["--config=vulkan"]

CONTROL_FLOW = """
!t = tensor<4xi32>
!d = tensor<?xi32>
!half = tensor<2xi32>
!one = tensor<1xi32>
func.func @f(%a: !t, %b: !t, %h: !half) -> (!t, !t, !t, !t, !t, !t) {
  %four = arith.constant 4 : i32
  %twelve = arith.constant 12 : i32
  %counted = linalg.map ins(%a : !t) outs(%b : !t) (%start: i32, %unused: i32) {
    %r:3 = scf.while (%x = %start) : (i32) -> (i32, i32, i32) {
      %go = arith.cmpi slt, %x, %four : i32
      %next = scf.if %go -> i32 {
        %step = arith.divsi %twelve, %x : i32
        %sum = arith.addi %x, %step : i32
        scf.yield %sum : i32
      } else {
        scf.yield %twelve : i32
      }
      scf.condition(%go) %x, %next, %next : i32, i32, i32
    } do {
    ^bb0(%old: i32, %first: i32, %second: i32):
      scf.yield %second : i32
    }
    linalg.yield %r#0 : i32
  }

  %twice = scf.forall (%i) in (1) shared_outs(%o = %b) -> !t {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %h into %o[0] [2] [1] : !half into !t
      tensor.parallel_insert_slice %h into %o[2] [2] [1] : !half into !t
    }
  }
  %swapped:2 = scf.forall (%i) in (1) shared_outs(%o = %a, %p = %b) -> (!t, !t) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %h into %p[0] [2] [1] : !half into !t
      tensor.parallel_insert_slice %h into %o[2] [2] [1] : !half into !t
    }
  }
  %ad = tensor.cast %a : !t to !d
  %bd = tensor.cast %b : !t to !d
  %cast:2 = scf.forall (%i) in (2) shared_outs(%o = %ad, %p = %bd) -> (!d, !d) {
    %x = tensor.extract_slice %h[%i] [1] [1] : !half to !one
    %y = tensor.extract_slice %b[%i] [1] [1] : !t to !one
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %x into %p[%i] [1] [1] : !one into !d
      tensor.parallel_insert_slice %y into %o[%i] [1] [1] : !one into !d
    }
  }
  %u = tensor.cast %cast#0 : !d to !t
  %v = tensor.cast %cast#1 : !d to !t
  return %counted, %twice, %swapped#0, %swapped#1, %u, %v : !t, !t, !t, !t, !t, !t
}"""

LAYOUT = """
!t = tensor<4xi32>
!m = tensor<4x4xi32>
#diagonal = affine_map<(i) -> (i, i)>
func.func @f(%x: i32, %a: !t, %m: !m, %n: !m, %cube: tensor<2x3x3xi32>, %bytes: tensor<4xi8>)
    -> (tensor<2x4xi32>, tensor<12xi32>, !m, tensor<1x3xi32>, !t, !t) {
  %fives = arith.constant dense<5> : tensor<6xi32>
  %tiles = tensor.empty() : tensor<2x4xi32>
  %packed = linalg.pack %fives padding_value(%x : i32) inner_dims_pos = [0] inner_tiles = [4]
    into %tiles : tensor<6xi32> -> tensor<2x4xi32>

  %long = tensor.empty() : tensor<12xi32>
  %filled = linalg.fill ins(%x : i32) outs(%long : tensor<12xi32>) -> tensor<12xi32>
  %padded = tensor.pad %a low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : !t to tensor<6xi32>
  %spread = tensor.insert_slice %padded into %filled[0] [6] [2] : tensor<6xi32> into tensor<12xi32>

  %diagonal = linalg.generic {indexing_maps = [#diagonal, #diagonal], iterator_types = ["parallel"]}
      ins(%m : !m) outs(%n : !m) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> !m

  %c1 = arith.constant 1 : index
  %column = tensor.extract_slice %cube[%c1, 0, 0] [1, 3, 1] [1, 1, 1]
    : tensor<2x3x3xi32> to tensor<1x3xi32>

  %init = linalg.fill ins(%x : i32) outs(%a : !t) -> !t
  %wide = linalg.copy {cast = #linalg.type_fn<cast_unsigned>}
    ins(%bytes : tensor<4xi8>) outs(%init : !t) -> !t

  %square = linalg.mul ins(%a, %a : !t, !t) outs(%a : !t) -> !t
  %placed = bufferization.materialize_in_destination %square in %a : (!t, !t) -> !t
  return %packed, %spread, %diagonal, %column, %wide, %placed
    : tensor<2x4xi32>, tensor<12xi32>, !m, tensor<1x3xi32>, !t, !t
}"""

DYNAMIC = """
!t = tensor<2xi32>
!d = tensor<?xi32>
func.func @f(%none: tensor<2x?xi32>, %init: !t, %d: !d) -> (!t, !d, !d) {
  %last = linalg.reduce ins(%none : tensor<2x?xi32>) outs(%init : !t) dimensions = [1]
    (%in: i32, %out: i32) {
      linalg.yield %in : i32
    }
  %zeros = arith.xori %d, %d : !d
  %same = arith.cmpi eq, %d, %d : !d
  %ones = arith.extui %same : tensor<?xi1> to !d
  return %last, %zeros, %ones : !t, !d, !d
}"""

CALLS = """
!t = tensor<2xi32>
func.func private @constant() -> !t attributes {no_inline} {
  %t = arith.constant dense<[1, 2]> : !t
  return %t : !t
}
func.func private @twice(%x: i32) -> (!t, !t) attributes {no_inline} {
  %t = tensor.from_elements %x, %x : !t
  return %t, %t : !t, !t
}
func.func @f(%x: i32) -> (!t, !t, !t) {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %constant = call @constant() : () -> !t
  %a = tensor.insert %x into %constant[%c0] : !t
  %pair:2 = call @twice(%x) : (i32) -> (!t, !t)
  %b = tensor.insert %nine into %pair#0[%c0] : !t
  return %a, %b, %pair#1 : !t, !t, !t
}"""


def integers(values):
    return np.array(values, "i4")


# A quotient and a remainder by a run-time value, added up by a map and by a subview.
DIVISIONS = """
func.func @f(%n: index) -> (tensor<40xi32>, tensor<4x10xi32>) {
  %flat = memref.alloc() : memref<40xi32>
  %rows = memref.alloc() : memref<4x10xi32>
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%flat : memref<40xi32>)
  linalg.fill ins(%zero : i32) outs(%rows : memref<4x10xi32>)
  affine.for %k = 0 to 12 {
    %i = affine.apply affine_map<(k)[n] -> (k floordiv n)>(%k)[%n]
    %j = affine.apply affine_map<(k)[n] -> (k mod n)>(%k)[%n]
    %x = arith.index_cast %k : index to i32
    affine.store %x, %flat[%i * 10 + %j] : memref<40xi32>
    %one = memref.subview %rows[%i, %j] [1, 1] [1, 1]
      : memref<4x10xi32> to memref<i32, strided<[], offset: ?>>
    memref.store %x, %one[] : memref<i32, strided<[], offset: ?>>
  }
  %a = bufferization.to_tensor %flat restrict : memref<40xi32> to tensor<40xi32>
  %b = bufferization.to_tensor %rows restrict : memref<4x10xi32> to tensor<4x10xi32>
  return %a, %b : tensor<40xi32>, tensor<4x10xi32>
}
"""

# All the outer strides are dynamic, so they do not tell which unit dimension is dropped.
DROPPED = """
!part = memref<1x3x?xi32, strided<[?, ?, 1], offset: ?>>
func.func @f(%a: memref<1x3x2x?xi32>) {
  %c3 = arith.constant 3 : index
  %n = memref.dim %a, %c3 : memref<1x3x2x?xi32>
  %part = memref.subview %a[0, 0, 1, 0] [1, 3, 1, %n] [1, 1, 1, 1] : memref<1x3x2x?xi32> to !part
  linalg.add ins(%part, %part : !part, !part) outs(%part : !part)
  return
}
"""

OUTER_PRODUCTS = """
func.func @f(%a: tensor<2x2x3x1xi32>, %b: tensor<2x2x1x2xi32>, %c: tensor<4x3x2xi32>)
    -> tensor<2x2x3x2xi32> {
  %a2 = linalg.add ins(%a, %a : tensor<2x2x3x1xi32>, tensor<2x2x3x1xi32>)
    outs(%a : tensor<2x2x3x1xi32>) -> tensor<2x2x3x1xi32>
  %x = tensor.collapse_shape %a2 [[0, 1], [2], [3]] : tensor<2x2x3x1xi32> into tensor<4x3x1xi32>
  %y = tensor.collapse_shape %b [[0, 1], [2], [3]] : tensor<2x2x1x2xi32> into tensor<4x1x2xi32>
  %z = linalg.batch_matmul ins(%x, %y : tensor<4x3x1xi32>, tensor<4x1x2xi32>)
    outs(%c : tensor<4x3x2xi32>) -> tensor<4x3x2xi32>
  %r = tensor.expand_shape %z [[0, 1], [2], [3]] output_shape [2, 2, 3, 2]
    : tensor<4x3x2xi32> into tensor<2x2x3x2xi32>
  return %r : tensor<2x2x3x2xi32>
}
"""

NARROW_FACTORS = """
func.func @f(%a: memref<2x2xi8>, %c: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i8
  %zeros = arith.constant dense<0> : vector<2x2xi32>
  %x = vector.transfer_read %a[%c0, %c0], %pad : memref<2x2xi8>, vector<2x2xi8>
  %sums = vector.contract {
    indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                     affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]}
    %x, %x, %zeros : vector<2x2xi8>, vector<2x2xi8> into vector<2x2xi32>
  %r = vector.transfer_write %sums, %c[%c0, %c0] : vector<2x2xi32>, tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
"""


class UnsoundPatterns(FolderTest):
    def expect(self, payload, inputs, expected, targets=(CPU, SIM, VULKAN)):
        flags = [self.write("payload.mlir", payload)]
        for index, array in enumerate(inputs):
            np.save(self.folder / f"in{index}.npy", array)
            flags.append(f"--input={self.folder}/in{index}.npy")
        outputs = [self.folder / f"out{index}.npy" for index in range(len(expected))]
        flags += [f"--output={path}" for path in outputs]
        for target in targets:
            with self.subTest(target):
                output_of("graft-run", *flags, *target)
                for path, want in zip(outputs, expected, strict=True):
                    np.testing.assert_array_equal(np.load(path), want, path.name)

    def test_control_flow(self):
        a, b, h = integers([1, 2, 3, 4]), integers([5, 6, 7, 8]), integers([10, 20])
        counted = np.where(a < 4, a + 12 // a, a)
        foralls = [(h, h), (a[:2], h), (h, b[2:]), (b[:2], a[2:]), (h, b[2:])]
        self.expect(CONTROL_FLOW, [a, b, h], [counted, *map(np.concatenate, foralls)])

    def test_layout(self):
        x, a = integers(7), integers([1, 2, 3, 4])
        m, cube = (
            np.arange(16, dtype="i4").reshape(4, 4),
            np.arange(18, dtype="i4").reshape(2, 3, 3),
        )
        octets = np.array([-1, -128, 0, 127], "i1")
        spread = np.full(12, x)
        spread[2:10:2] = a
        expected = [
            np.pad(np.full(6, 5), (0, 2), constant_values=x).reshape(2, 4),
            spread,
            np.where(np.eye(4), m, -m),
            cube[1:, :, 0],
            octets.view("u1"),
            a * a,
        ]
        self.expect(LAYOUT, [x, a, m, -m, cube, octets], expected)

    def test_dynamic_extents(self):
        init, d = integers([5, 6]), integers([1, 2, 3])
        self.expect(DYNAMIC, [np.zeros((2, 0), "i4"), init, d], [init, np.zeros(3), np.ones(3)])

    def test_divisions(self):
        rows = np.pad(np.arange(12).reshape(4, 3), [(0, 0), (0, 7)])
        self.expect(DIVISIONS, [np.int64(3)], [rows.ravel(), rows])

    def test_dropped_dimension(self):
        a = np.arange(24, dtype="i4").reshape(1, 3, 2, 4)
        self.expect(DROPPED, [a], [a * [[1], [2]]])

    def test_a_reduction_of_one_element_between_reshapes(self):
        a, b = (np.arange(n, dtype="i4").reshape(2, 2, k, -1) for n, k in ((12, 3), (8, 1)))
        self.expect(OUTER_PRODUCTS, [a, b, np.ones((4, 3, 2), "i4")], [2 * a @ b + 1])

    def test_narrow_factors(self):
        a = np.array([[-128, 127], [3, -100]], "i1")
        expected = a.astype("i4") @ a.T
        self.expect(NARROW_FACTORS, [a, np.zeros((2, 2), "i4")], [expected], [CPU, SIM])

    def test_calls(self):
        self.expect(CALLS, [integers(3)], [[3, 2], [9, 3], [3, 3]], [CPU])


if __name__ == "__main__":
    unittest.main()
