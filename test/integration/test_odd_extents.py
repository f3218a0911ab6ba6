"""Extents of 0, and ops whose operands are static and dynamic in unusual mixes."""

import unittest

import numpy as np
from harness import FolderTest, output_of

TARGETS = (["--config=cpu"], ["--config=cuda", "--device=sim"], ["--config=vulkan"])

EMPTY = """
!two = tensor<2xf32>
!none = tensor<0xf32>
func.func @f(%a: !two, %none: !none, %rows: tensor<?x0xf32>)
    -> (!two, !none, !two, !none, tensor<?xf32>, tensor<?xf32>, !two) {
  %last = tensor.concat dim(0) %none, %a, %none : (!none, !two, !none) -> !two
  %all = tensor.concat dim(0) %none, %none : (!none, !none) -> !none
  %put = tensor.insert_slice %none into %a[1] [0] [1] : !none into !two
  %cut = tensor.extract_slice %a[1] [0] [1] : !two to !none
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<?x0xf32> into tensor<?xf32>
  %hidden = tensor.cast %rows : tensor<?x0xf32> to tensor<?x?xf32>
  %again = tensor.collapse_shape %hidden [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %joined = tensor.concat dim(0) %a, %flat : (!two, tensor<?xf32>) -> tensor<?xf32>
  %same = tensor.cast %joined : tensor<?xf32> to !two
  return %last, %all, %put, %cut, %flat, %again, %same
    : !two, !none, !two, !none, tensor<?xf32>, tensor<?xf32>, !two
}"""

PADS = """
func.func @f(%none: tensor<0x2xf32>, %x: f32) -> (tensor<0x4xf32>, tensor<3x2xf32>) {
  %wide = tensor.pad %none low[0, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<0x2xf32> to tensor<0x4xf32>
  %tall = tensor.pad %none low[3, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<0x2xf32> to tensor<3x2xf32>
  return %wide, %tall : tensor<0x4xf32>, tensor<3x2xf32>
}"""

SOFTMAX = """
!s = tensor<4x8xf32>
!d = tensor<?x8xf32>
func.func @f(%s: !s, %d: !d) -> (!d, !s) {
  %a = linalg.softmax dimension(1) ins(%s : !s) outs(%d : !d) -> !d
  %b = linalg.softmax dimension(1) ins(%d : !d) outs(%s : !s) -> !s
  return %a, %b : !d, !s
}"""

# A 3x3 convolution by F(2x2, 3x3), with a dynamic batch and dynamic channels.
WINOGRAD = """
!image = tensor<?x6x6x?xf32>
!filter = tensor<?x3x3x?xf32>
!out = tensor<?x4x4x?xf32>
!u = tensor<4x4x?x?xf32>
!v = tensor<4x4x2x2x?x?xf32>
func.func @f(%image: !image, %filter: !filter, %init: !out, %u0: !u, %v0: !v, %m0: !v) -> !out {
  %u = linalg.winograd_filter_transform fmr(F_2_3) ins(%filter : !filter) outs(%u0 : !u) -> !u
  %v = linalg.winograd_input_transform fmr(F_2_3) ins(%image : !image) outs(%v0 : !v) -> !v
  %m = linalg.contract indexing_maps = [
      affine_map<(a, b, h, w, n, f, c) -> (a, b, h, w, n, c)>,
      affine_map<(a, b, h, w, n, f, c) -> (a, b, c, f)>,
      affine_map<(a, b, h, w, n, f, c) -> (a, b, h, w, n, f)>]
    ins(%v, %u : !v, !u) outs(%m0 : !v) -> !v
  %r = linalg.winograd_output_transform fmr(F_2_3) ins(%m : !v) outs(%init : !out) -> !out
  return %r : !out
}"""


def numbers(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype("f4")


def zeros(*shape):
    return np.zeros(shape, "f4")


class OddExtents(FolderTest):
    def assert_gives(self, payload, inputs, expected):
        words = [self.write("f.mlir", payload), "--check"]
        for i, array in enumerate(inputs):
            np.save(self.folder / f"in{i}.npy", array)
            words.append(f"--input=in{i}.npy")
        words += [f"--output=out{i}.npy" for i in range(len(expected))]
        for target in TARGETS:
            with self.subTest(target):
                output_of("graft-run", *words, *target, cwd=self.folder)
                for i, wanted in enumerate(expected):
                    got = np.load(self.folder / f"out{i}.npy")
                    self.assertEqual(got.shape, wanted.shape)
                    np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5)

    def test_views_without_elements(self):
        a, none = numbers(2), zeros(0)
        self.assert_gives(EMPTY, [a, none, zeros(3, 0)], [a, none, a, none, none, none, a])

    def test_pads_of_nothing(self):
        self.assert_gives(PADS, [zeros(0, 2), np.float32(7)], [zeros(0, 4), zeros(3, 2) + 7])

    def test_softmax_of_mixed_extents(self):
        inputs = [numbers(4, 8), 3 * numbers(4, 8)]
        self.assert_gives(SOFTMAX, inputs, [np.exp(x) / np.exp(x).sum(1)[:, None] for x in inputs])

    def test_a_pool_whose_input_alone_is_dynamic(self):
        payload = """!x = tensor<?x?x?x?xf32>
        !y = tensor<1x1x6x1xf32>
        func.func @f(%x: !x, %init: !y) -> !y {
          %window = tensor.empty() : tensor<3x3xf32>
          %y = linalg.pooling_nhwc_sum ins(%x, %window : !x, tensor<3x3xf32>) outs(%init : !y) -> !y
          return %y : !y
        }"""
        x, init = numbers(1, 3, 8, 1), numbers(1, 1, 6, 1)
        windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), axis=(1, 2))
        self.assert_gives(payload, [x, init], [init + windows.sum((4, 5))])

    def test_winograd_of_dynamic_extents(self):
        image, weights, init = numbers(2, 6, 6, 3), numbers(5, 3, 3, 3), numbers(2, 4, 4, 5)
        windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(1, 2))
        expected = init + np.einsum("nhwcyx,fyxc->nhwf", windows, weights)
        scratch = [zeros(4, 4, 3, 5), zeros(4, 4, 2, 2, 2, 3), zeros(4, 4, 2, 2, 2, 5)]
        self.assert_gives(WINOGRAD, [image, weights, init, *scratch], [expected])


if __name__ == "__main__":
    unittest.main()
