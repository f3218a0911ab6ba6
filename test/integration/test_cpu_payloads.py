"""The reference config gives NumPy's numbers, for payloads of every form."""

import ctypes
import math
import unittest

import numpy as np
from harness import FolderTest, output_of
from test_cpu_library import EXTENTS, call, with_extents

ELEMENTS = {"float32": "f32", "float16": "f16", "int32": "i32", "int64": "i64", "bool": "i1"}
X = np.arange(30, dtype="f").reshape(5, 6) / 8
SQUARE = X[:4, :4].copy()
ROWS = np.array([[3], [0]])


def tiles(x):
    """In tiles of 2 by 4, by columns and then rows."""
    padded = np.pad(x, ((0, 1), (0, 2)), constant_values=7)
    return padded.reshape(3, 2, 2, 4).transpose(2, 0, 1, 3).copy()


def scattered():
    result = X.copy()
    result[[3, 0]] = -X[:2]
    return result


# For each function: its arguments %a and %b, of types !a and !b; its result %r; and its body.
CASES = {
    "softmax": (
        [X],
        np.exp(X) / np.exp(X).sum(1, keepdims=True),
        "%r = linalg.softmax dimension(1) ins(%a : !a) outs(%a : !a) -> !r",
    ),
    "pack": (
        [X],
        tiles(X),
        """%seven = arith.constant 7.0 : f32
        %e = tensor.empty() : !r
        %r = linalg.pack %a padding_value(%seven : f32) outer_dims_perm = [1, 0]
          inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %e : !a -> !r""",
    ),
    "unpack": (
        [tiles(X)],
        X,
        """%e = tensor.empty() : !r
        %r = linalg.unpack %a outer_dims_perm = [1, 0] inner_dims_pos = [0, 1]
          inner_tiles = [2, 4] into %e : !a -> !r""",
    ),
    "gather": ([X, ROWS], X[[3, 0]], "%r = tensor.gather %a[%b] gather_dims([0]) : (!a, !b) -> !r"),
    "scatter": (
        [X, ROWS],
        scattered(),
        """%top = tensor.extract_slice %a[0, 0] [2, 6] [1, 1] : !a to tensor<2x6xf32>
        %minus = arith.negf %top : tensor<2x6xf32>
        %r = tensor.scatter %minus into %a[%b] scatter_dims([0]) unique
          : (tensor<2x6xf32>, !a, !b) -> !r""",
    ),
    "pad_concat": (
        [X],
        np.concatenate([X, np.pad(X, ((0, 0), (1, 2)))], 1),
        """%zero = arith.constant 0.0 : f32
        %p = tensor.pad %a low[0, 1] high[0, 2] {
        ^bb0(%i: index, %j: index):
          tensor.yield %zero : f32
        } : !a to tensor<5x9xf32>
        %r = tensor.concat dim(1) %a, %p : (!a, tensor<5x9xf32>) -> !r""",
    ),
    "diagonal": (
        [SQUARE],
        SQUARE * (1 - np.eye(4, dtype="f")),
        """%r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>],
                                iterator_types = ["parallel"]} outs(%a : !a) {
        ^bb0(%old: f32):
          %zero = arith.constant 0.0 : f32
          linalg.yield %zero : f32
        } -> !r""",
    ),
    "tosa": (
        [X],
        np.tanh(X + X).sum(1, keepdims=True),
        """%sum = tosa.add %a, %a : (!a, !a) -> !a
        %t = tosa.tanh %sum : (!a) -> !a
        %r = tosa.reduce_sum %t {axis = 1 : i32} : (!a) -> !r""",
    ),
    "carried": (
        [X],
        X * 8,
        """%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %a) -> !a {
          %y = func.call @twice(%x) : (!a) -> !a
          scf.yield %y : !a
        }""",
    ),
    "constants": (
        [],
        np.array([11, 22], "i"),
        """%x = arith.constant dense_resource<pair> : !r
        %y = ml_program.global_load_const @tens : !r
        %r = arith.addi %x, %y : !r""",
    ),
    "libm": (
        [X.astype("e")],
        np.vectorize(math.erf)(np.expm1(np.arcsinh(X))).astype("e"),
        """%x = math.asinh %a : !a
        %y = math.expm1 %x : !a
        %r = math.erf %y : !a""",
    ),
    "power": (
        [X, np.full(X.shape, 3, "i")],
        X**27,
        """%n = math.ipowi %b, %b : !b
        %r = math.fpowi %a, %n : !a, !b""",
    ),
    "magnitude": (
        [X],
        np.exp(X),
        """%r = linalg.map ins(%a : !a) outs(%a : !a) (%x: f32, %old: f32) {
          %z = complex.create %x, %x : complex<f32>
          %e = complex.exp %z : complex<f32>
          %m = complex.abs %e : complex<f32>
          linalg.yield %m : f32
        }""",
    ),
    "vectors": (
        [X > 1],
        X <= 1,
        """%c0 = arith.constant 0 : index
        %no = arith.constant false
        %all = arith.constant dense<true> : vector<8x8xi1>
        %v = vector.transfer_read %a[%c0, %c0], %no : !a, vector<8x8xi1>
        %w = arith.xori %v, %all : vector<8x8xi1>
        %r = vector.transfer_write %w, %a[%c0, %c0] : vector<8x8xi1>, !a""",
    ),
    "contraction": (
        [SQUARE],
        (SQUARE @ SQUARE + SQUARE).sum(0)[:3],
        """%c0 = arith.constant 0 : index
        %c3 = arith.constant 3 : index
        %pad = ub.poison : f32
        %zeros = arith.constant dense<0.0> : vector<4xf32>
        %v = vector.transfer_read %a[%c0, %c0], %pad : !a, vector<4x4xf32>
        %p = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                           affine_map<(i, j, k) -> (i, j)>]}
          %v, %v, %v : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
        %s = vector.multi_reduction <add>, %p, %zeros [0] : vector<4x4xf32> to vector<4xf32>
        %m = vector.create_mask %c3 : vector<4xi1>
        %e = tensor.empty() : !r
        %r = vector.mask %m { vector.transfer_write %s, %e[%c0] : vector<4xf32>, !r }
          : vector<4xi1> -> !r""",
    ),
}

SURROUNDINGS = """
ml_program.global private @tens(dense<[10, 20]> : tensor<2xi32>) : tensor<2xi32>
func.func private @twice(%x: tensor<5x6xf32>) -> tensor<5x6xf32> attributes {no_inline} {
  %e = tensor.empty() : tensor<5x6xf32>
  %y = linalg.add ins(%x, %x : tensor<5x6xf32>, tensor<5x6xf32>) outs(%e : tensor<5x6xf32>)
    -> tensor<5x6xf32>
  return %y : tensor<5x6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) { transform.yield }
}
{-# dialect_resources: {builtin: {pair: "0x040000000100000002000000"}} #-}
"""

WINOGRAD = """
!m = memref<?x6xf32>
func.func @softmax(%x: !m, %y: !m) {
  linalg.softmax dimension(1) ins(%x : !m) outs(%y : !m)
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %conv = transform.structured.match ops{["linalg.conv_2d_nhwc_fhwc"]} in %root : (!op) -> !op
    %done = transform.structured.winograd_conv2d %conv {fmr = 1 : i32} : (!op) -> !op
    transform.yield
  }
}"""

DYNAMIC = """
!v = tensor<?xf32>
func.func @window(%x: !v, %w: !v, %y: !v) -> !v {
  %r = linalg.conv_1d ins(%x, %w : !v, !v) outs(%y : !v) -> !v
  return %r : !v
}
func.func @joined(%x: !v, %y: !v) -> !v {
  %four = tensor.cast %y : !v to tensor<4xf32>
  %r = tensor.concat dim(0) %x, %four : (!v, tensor<4xf32>) -> !v
  return %r : !v
}
func.func @prefix(%x: !v, %count: tensor<index>) -> !v {
  %n = tensor.extract %count[] : tensor<index>
  %r = tensor.extract_slice %x[0] [%n] [1] : !v to !v
  return %r : !v
}"""


def write_function(name, arguments, result, body):
    def type_of(x):
        return f"tensor<{'x'.join(map(str, x.shape))}x{ELEMENTS[x.dtype.name]}>"

    names = "ab"[: len(arguments)]
    text = f"""func.func @{name}({", ".join(f"%{n}: !{n}" for n in names)}) -> !r {{
      {body}
      return %r : !r
    }}\n"""
    for letter, array in zip(names + "r", [*arguments, result], strict=True):
        text = text.replace("!" + letter, type_of(array))
    return text


class Payloads(FolderTest):
    def load(self, text, name="k.so"):
        output_of("graft-opt", "--config=reference", "-o", self.folder / name, stdin=text)
        return ctypes.CDLL(self.folder / name)

    def check(self, library, cases):
        for name, (arguments, expected, _) in cases.items():
            with self.subTest(name):
                copies, result = [x.copy() for x in arguments], np.zeros_like(expected)
                self.assertEqual(call(library[name], *copies, result), 0)
                tolerance = 2e-3 if expected.dtype == "e" else 1e-5
                np.testing.assert_allclose(result.astype("d"), expected, rtol=tolerance)
                for copy, original in zip(copies, arguments, strict=True):
                    np.testing.assert_array_equal(copy, original)

    def test_every_form(self):
        text = "".join(write_function(name, *case) for name, case in CASES.items())
        self.check(self.load(text + SURROUNDINGS), CASES)

    def test_output_of_each_stage(self):
        cases = {name: CASES[name] for name in ("pad_concat", "carried", "contraction")}
        text = "".join(write_function(name, *case) for name, case in cases.items()) + SURROUNDINGS
        for stage in ("prepare", "fuse", "kernels", "memory", "loops", "llvm"):
            with self.subTest(stage):
                middle = output_of("graft-opt", "--config=cpu", f"--stop-after={stage}", stdin=text)
                self.check(self.load(middle, f"{stage}.so"), cases)

    def test_winograd_and_softmax_on_buffers(self):
        x, w = np.resize(X, (1, 6, 6, 2)), np.resize(X - 1, (2, 3, 3, 2))
        windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))
        expected = np.einsum("nhwcij,fijc->nhwf", windows, w)
        body = """%zeros = arith.constant dense<0.0> : !r
          %r = linalg.conv_2d_nhwc_fhwc ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r"""
        text = output_of(
            "graft-opt",
            "--transform-interpreter",
            stdin=write_function("f", [x, w], expected, body) + WINOGRAD,
        )
        self.assertIn("linalg.winograd_output_transform", text)
        library, result = self.load(text), np.zeros(expected.shape, "f")
        self.assertEqual(call(library.f, x, w, result), 0)
        np.testing.assert_allclose(result, expected, rtol=1e-4)
        result = np.zeros_like(X)
        self.assertEqual(call(library.softmax, X, 5, result, 5), 0)
        np.testing.assert_allclose(result, CASES["softmax"][1], rtol=1e-5)

    def test_a_call_that_stays_may_pass_one_buffer_twice(self):
        library = self.load("""!m = memref<40x40xf32>
        func.func private @inner(%a: !m, %b: !m, %c: !m) attributes {no_inline} {
          %zero = arith.constant 0.0 : f32
          %t = memref.alloc() : !m
          linalg.fill ins(%zero : f32) outs(%t : !m)
          linalg.matmul ins(%a, %b : !m, !m) outs(%t : !m)
          linalg.negf ins(%t : !m) outs(%c : !m)
          memref.dealloc %t : !m
          return
        }
        func.func private @outer(%a: !m, %b: !m, %c: !m) attributes {no_inline} {
          call @inner(%a, %b, %c) : (!m, !m, !m) -> ()
          return
        }
        func.func @f(%a: !m, %b: !m) {
          call @outer(%a, %b, %a) : (!m, !m, !m) -> ()
          return
        }""")
        a, b = np.random.default_rng(0).integers(-3, 4, (2, 40, 40)).astype("f")
        expected = -(a @ b)
        self.assertEqual(call(library.f, a, b), 0)
        np.testing.assert_array_equal(a, expected)

    def test_extents_must_fit(self):
        library = self.load(DYNAMIC)

        def status(function, *sizes):
            return call(function, *with_extents(*(np.ones(size, "f") for size in sizes)))

        self.assertEqual(status(library.window, 7, 3, 5, 5), 0)
        self.assertEqual(status(library.window, 0, 3, 0, 0), 0)
        self.assertEqual(status(library.window, 6, 3, 5, 5), EXTENTS)
        self.assertEqual(status(library.joined, 2, 4, 6), 0)
        self.assertEqual(status(library.joined, 2, 3, 6), EXTENTS)
        self.assertEqual(status(library.joined, 2, 4, 7), EXTENTS)
        x, out = np.arange(5, dtype="f"), np.zeros(6, "f")
        self.assertEqual(call(library.prefix, x, 5, np.array(3), out, 3), 0)
        self.assertEqual(list(out), [0, 1, 2, 0, 0, 0])
        self.assertEqual(call(library.prefix, x, 5, np.array(3), out, 2), EXTENTS)
        self.assertEqual(call(library.prefix, x, 5, np.array(6), out, 6), EXTENTS)


if __name__ == "__main__":
    unittest.main()
