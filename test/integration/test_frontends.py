"""What torch-mlir and TFLite's converter export gives NumPy's numbers."""

import unittest

import numpy as np
from harness import FolderTest, output_of, run

DEVICES = {
    "cpu": ["--config=cpu"],
    "reference": ["--config=reference"],
    "sim": ["--config=cuda", "--device=sim"],
}

ATTENTION = """
!q = tensor<2x{n}x8x{t}>
!k = tensor<2x{m}x8x{t}>
!v = tensor<2x{m}x4x{t}>
!o = tensor<2x{n}x4x{t}>
!mask = tensor<{mask}>
func.func @f(%q: !q, %k: !k, %v: !v, %mask: !mask, %o: !o) -> (!o, !o) {{
  %a = tm_tensor.attention ins(%q, %k, %v : !q, !k, !v) outs(%o : !o) -> !o
  %b = tm_tensor.attention ins(%q, %k, %v, %mask : !q, !k, !v, !mask) outs(%o : !o) -> !o
  return %a, %b : !o, !o
}}"""

LINES = """
!x = tensor<{shape}xf32>
!i = tensor<{shape}xi32>
!s = tensor<{others}f32>
!b = tensor<{best}xf32>
!j = tensor<{best}xi32>
func.func @f(%x: !x, %i: !i, %s: !s, %b: !b, %j: !j) -> (!x, !s, !x, !x, !i, !b, !j) {{
  %in:2 = tm_tensor.scan dimension({dim}) inclusive(true) ins(%x : !x) outs(%x, %s : !x, !s) {{
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    tm_tensor.yield %r : f32
  }} -> !x, !s
  %ex:2 = tm_tensor.scan dimension({dim}) inclusive(false) ins(%x : !x) outs(%x, %s : !x, !s) {{
  ^bb0(%p: f32, %q: f32):
    %r = arith.subf %p, %q : f32
    tm_tensor.yield %r : f32
  }} -> !x, !s
  %sorted:2 = tm_tensor.sort dimension({dim}) outs(%x, %i : !x, !i) {{
  ^bb0(%p: f32, %q: f32, %m: i32, %n: i32):
    %r = arith.cmpf {order}, %p, %q : f32
    tm_tensor.yield %r : i1
  }} -> !x, !i
  %top:2 = tm_tensor.topk dimension({dim}) ins(%x : !x) outs(%b, %j : !b, !j) {{
  ^bb0(%p: f32, %q: f32):
    %r = arith.cmpf ogt, %p, %q : f32
    tm_tensor.yield %r : i1
  }} -> !b, !j
  return %in#0, %in#1, %ex#0, %sorted#0, %sorted#1, %top#0, %top#1 : !x, !s, !x, !x, !i, !b, !j
}}"""

SCATTER = """
!x = tensor<5x4xf32>
func.func @f(%x: !x, %rows: tensor<3x4xf32>, %at: tensor<3x1xi32>,
             %numbers: tensor<3xf32>, %places: tensor<3x2xi64>) -> (!x, !x) {
  %a = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
      ins(%rows, %at : tensor<3x4xf32>, tensor<3x1xi32>) outs(%x : !x) {
  ^bb0(%new: f32, %old: f32):
    %r = arith.subf %old, %new : f32
    tm_tensor.yield %r : f32
  } -> !x
  %b = tm_tensor.scatter {dimension_map = array<i64: 1, 0>} unique_indices(true)
      ins(%numbers, %places : tensor<3xf32>, tensor<3x2xi64>) outs(%x : !x) {
  ^bb0(%new: f32, %old: f32):
    tm_tensor.yield %new : f32
  } -> !x
  return %a, %b : !x, !x
}"""

QUANTIZED = """
!u = !quant.uniform<u8:f32, 0.5:128>
!s = !quant.uniform<i8:f32, 0.5>
!w = !quant.uniform<i8<-127:127>:f32:0, {0.25, 0.5}>
!b = !quant.uniform<i32:f32:0, {0.125, 0.25}>
func.func @f(%x: tensor<1x8x8x4x!u>, %real: tensor<6xf32>)
    -> (tensor<2x64x!u>, tensor<256xi32>, tensor<6x!u>, tensor<1x8x8x4xf32>) {
  %one = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %30 = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %128 = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide0 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w = "tosa.const"() <{values = dense<[[[[1, -1, 0, 0]]], [[[0, 0, 1, 1]]]]> : tensor<2x1x1x4xi8>}>
    : () -> tensor<2x1x1x4x!w>
  %b = "tosa.const"() <{values = dense<[5, -7]> : tensor<2xi32>}> : () -> tensor<2x!b>
  %signed = tosa.rescale %x, %one, %30, %128, %0 {input_unsigned = true, output_unsigned = false,
    per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
    : (tensor<1x8x8x4x!u>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>)
    -> tensor<1x8x8x4x!s>
  %sums = tosa.conv2d %signed, %w, %b, %0, %0 {acc_type = i32, dilation = array<i64: 1, 1>,
    pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x8x8x4x!s>, tensor<2x1x1x4x!w>, tensor<2x!b>, tensor<1xi8>, tensor<1xi8>)
    -> tensor<1x8x8x2xi32>
  %narrow = tosa.rescale %sums, %one, %30, %wide0, %0 {input_unsigned = false,
    output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
    : (tensor<1x8x8x2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>)
    -> tensor<1x8x8x2x!s>
  %y = tosa.rescale %narrow, %one, %30, %0, %128 {input_unsigned = false, output_unsigned = true,
    per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
    : (tensor<1x8x8x2x!s>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>)
    -> tensor<1x8x8x2x!u>
  %clamped = tosa.clamp %y {min_val = 3 : ui8, max_val = 199 : ui8}
    : (tensor<1x8x8x2x!u>) -> tensor<1x8x8x2x!u>
  %rows = tosa.const_shape {values = dense<[64, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %matrix = tosa.reshape %clamped, %rows : (tensor<1x8x8x2x!u>, !tosa.shape<2>) -> tensor<64x2x!u>
  %r = tosa.transpose %matrix {perms = array<i32: 1, 0>} : (tensor<64x2x!u>) -> tensor<2x64x!u>

  %all = tosa.const_shape {values = dense<256> : tensor<1xindex>} : () -> !tosa.shape<1>
  %flat = tosa.reshape %x, %all : (tensor<1x8x8x4x!u>, !tosa.shape<1>) -> tensor<256x!u>
  %wide = tosa.cast %flat : (tensor<256x!u>) -> tensor<256xi32>
  %rounded = tosa.cast %real : (tensor<6xf32>) -> tensor<6x!u>
  %meant = quant.dcast %x : tensor<1x8x8x4x!u> to tensor<1x8x8x4xf32>
  return %r, %wide, %rounded, %meant
    : tensor<2x64x!u>, tensor<256xi32>, tensor<6x!u>, tensor<1x8x8x4xf32>
}"""


def attention(q, k, v, mask):
    scores = np.exp(q.astype(float) @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1]) + mask)
    return scores / np.maximum(scores.sum(-1, keepdims=True), 1e-300) @ v


class Numbers(FolderTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)

    def expect(self, text, inputs, wanted, devices=DEVICES, tolerance=1e-5):
        flags = [self.write("f.mlir", text)]
        for index, array in enumerate(inputs):
            np.save(self.folder / f"{index}.npy", array)
            flags.append(f"--input={index}.npy")
        flags += [f"--output=out{index}.npy" for index in range(len(wanted))]
        for device in devices:
            with self.subTest(device):
                result = run("graft-run", *flags, *DEVICES[device], cwd=self.folder)
                if "needs libdevice" in result.stderr:
                    self.skipTest("needs libdevice")
                self.assertEqual(result.returncode, 0, result.stderr)
                for index, array in enumerate(wanted):
                    ours = np.load(self.folder / f"out{index}.npy")
                    np.testing.assert_allclose(ours, array, tolerance, tolerance, err_msg=index)

    def test_attention(self):
        shapes = [(2, 5, 8), (2, 7, 8), (2, 7, 4), (2, 5, 4)]
        q, k, v, o = (self.random.normal(size=shape).astype("f4") for shape in shapes)
        allowed = np.tril(np.ones((1, 5, 7), bool), -1)
        hidden = np.where(allowed, 0, -np.inf)
        self.expect(
            ATTENTION.format(n=5, m=7, t="f32", mask="1x5x7xi1"),
            [q, k, v, allowed, o],
            [attention(q, k, v, 0), attention(q, k, v, hidden)],
            ["cpu", "sim"],
        )
        bias = hidden + self.random.normal(size=(2, 5, 7))
        q, k, v, bias, o = (x.astype("f2") for x in (q, k, v, bias, o))
        self.expect(
            ATTENTION.format(n="?", m="?", t="f16", mask="2x?x?xf16"),
            [q, k, v, bias, o],
            [attention(q, k, v, 0), attention(q, k, v, bias)],
            ["reference"],
            tolerance=3e-3,
        )

    def test_scan_sort_and_topk(self):
        for shape, dim, texts, order, devices in (
            ((2, 21, 3), 1, ("2x21x3", "2x3x", "2x4x3"), "ole", DEVICES),
            ((37,), 0, ("?", "", "4"), "olt", ["cpu"]),
        ):
            x = self.random.integers(0, 9, shape).astype("f4")
            first = self.random.integers(0, 9, x.sum(dim).shape).astype("f4")
            up, down = (np.argsort(y, dim, kind="stable") for y in (x, -x))
            down = down.take(range(4), dim)
            self.expect(
                LINES.format(shape=texts[0], others=texts[1], best=texts[2], dim=dim, order=order),
                [
                    *(x, np.indices(shape, "i4")[dim], first),
                    *(np.full(down.shape, -np.inf, "f4"), np.zeros(down.shape, "i4")),
                ],
                [
                    *(x.cumsum(dim), x.sum(dim), np.expand_dims(first, dim) - x.cumsum(dim) + x),
                    *(np.sort(x, dim), up, np.take_along_axis(x, down, dim), down),
                ],
                devices,
            )

    def test_scatter(self):
        x, rows, numbers = (self.random.normal(size=s).astype("f4") for s in [(5, 4), (3, 4), 3])
        at, places = np.array([[4], [1], [4]], "i4"), np.array([[3, 4], [0, 1], [2, 0]])
        less, changed = x.copy(), x.copy()
        np.subtract.at(less, at[:, 0], rows)
        changed[places[:, 1], places[:, 0]] = numbers
        self.expect(SCATTER, [x, rows, at, numbers, places], [less, changed])

    def test_quantized_tosa(self):
        x = self.random.permutation(256).astype("u1").reshape(1, 8, 8, 4)
        signed = x.reshape(64, 4).astype(int) - 128
        sums = signed @ [[1, 0], [-1, 0], [0, 1], [0, 1]] + [5, -7]
        real = np.array([-3, 0.5, 1.5, 200.4, 254.5, 1e9], "f4")
        self.expect(
            QUANTIZED,
            [x, real],
            [(sums + 128).clip(3, 199).T, x.ravel(), [0, 0, 2, 200, 254, 255], x / 2 - 64],
        )


class Hints(FolderTest):
    def test_each_form_of_each_dialect(self):
        for line, hint in (
            ("%0 = stablehlo.add %a, %a : tensor<f32>", "--stablehlo-legalize-to-linalg"),
            ('%0 = "mhlo.abs"(%a) : (tensor<f32>) -> tensor<f32>', "--hlo-legalize-to-stablehlo"),
            ('%0 = "onnx.Abs"(%a) : (tensor<f32>) -> tensor<f32>', "the .onnx file itself"),
            ("%0 = ub.poison : !torch.vtensor<[4],f32>", "linalg-on-tensors"),
            ("%0 = torch.constant.none", "linalg-on-tensors"),
        ):
            path = self.write("f.mlir", f"func.func @f(%a: tensor<f32>) {{\n{line}\nreturn\n}}")
            result = run("graft-opt", path)
            self.assert_fails(result, "f.mlir:2:", hint)
            self.assertEqual(len(result.stderr.splitlines()), 3, result.stderr)

    def test_other_dialects_keep_the_words_of_mlir(self):
        text = "func.func @f() {\n mine.op\n}"
        ours, theirs = (run(tool, stdin=text).stderr for tool in ("graft-opt", "mlir-opt"))
        self.assertEqual(ours.splitlines()[0], theirs.splitlines()[0])

    def test_unregistered_ops_may_be_allowed(self):
        text = 'func.func @f() {\n "stablehlo.mine"() : () -> ()\n}'
        self.assertIn(
            "stablehlo.mine", output_of("graft-opt", "-allow-unregistered-dialect", stdin=text)
        )


if __name__ == "__main__":
    unittest.main()
