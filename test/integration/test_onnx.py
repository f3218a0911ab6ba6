"""What ONNX's own tests leave out: the IR, dynamic shapes, functions, weights and new types."""

import sys
import unittest

import numpy as np
from harness import BUILD, SOURCE, FolderTest, output_of, run
from onnx_models import Case, find_faults, helper, onnx, parse
from safetensors_files import encode

sys.path.insert(0, str(BUILD / "lib/graft/python"))
import graft

RANDOM = np.random.default_rng(0)

# As exporters write an attention layer whose batch and length are open.
ATTENTION = """
layer (float[batch, length, 8] x) => (float[batch, length, 8] y, float[batch, 8] last) {
    shape = Shape(x)
    outer = Slice(shape, zero, two)
    split = Concat<axis = 0>(outer, heads)
    projected = MatMul(x, w)
    parts = Reshape(projected, split)
    q = Transpose<perm = [0, 2, 1, 3]>(parts)
    k = Transpose<perm = [0, 2, 3, 1]>(parts)
    scores = MatMul(q, k)
    count = Gather(shape, step)
    positions = Range(start, count, step)
    rows = Unsqueeze(positions, one)
    visible = LessOrEqual(positions, rows)
    masked = Where(visible, scores, hidden)
    weights = Softmax(masked)
    mixed = MatMul(weights, q)
    turned = Transpose<perm = [0, 2, 1, 3]>(mixed)
    joined = Reshape(turned, shape)
    end = Unsqueeze(count, zero)
    offsets = Slice(table, zero, end)
    y = Add(joined, offsets)
    last = Gather<axis = 1>(y, back)
}"""


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def attention_model():
    numbers = {"zero": [0], "one": [1], "two": [2], "heads": [2, -1], "start": 0, "step": 1}
    weights = {"w": floats(8, 8), "table": floats(40, 8), "hidden": np.float32(-np.inf)}
    return parse(ATTENTION, **weights, **numbers, back=-1)


def field(number, data):
    """A field of protobuf's encoding that holds fewer than 128 bytes."""
    return bytes([number << 3 | 2, len(data)]) + data


def raw(data_type, count, data):
    return onnx.TensorProto(data_type=data_type, dims=[count], raw_data=bytes(data))


class ModelTest(FolderTest):
    def save(self, model, name="model.onnx"):
        return self.write(name, model.SerializeToString())

    def imported(self, model, *flags):
        return output_of("graft-opt", self.save(model), *flags)

    def compiled(self, model):
        output_of("graft-opt", self.save(model), "--config=cpu", "-o", self.folder / "model.so")
        return graft.load(self.folder / "model.so")

    def assert_right(self, *cases):
        named = [Case(f"case{i}", *case) for i, case in enumerate(cases)]
        self.assertEqual(find_faults(named), {})


class Output(ModelTest):
    def test_stock_mlir_reads_named_ops_with_the_nodes_as_locations(self):
        model = parse(
            """net (float[1, 4, 8, 8] x) => (float[1, 5] y) {
                a = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, full)
                b = Conv<group = 8>(a, each)
                c = Flatten(b)
                d = MatMul(c, dense)
                y = Softmax(d)
            }""",
            full=floats(8, 4, 3, 3),
            each=floats(8, 1, 2, 2),
            dense=floats(72, 5),
        )
        model.graph.node[3].name = '/head "1"/MatMul'
        model.graph.initializer[0].name = model.graph.node[0].input[1] = "onnx::Conv 1"
        text = self.imported(model, "--mlir-print-debuginfo", "--mlir-print-local-scope")
        for op in "conv_2d_nchw_fchw", "depthwise_conv_2d_nchw_chw", "softmax":
            self.assertIn(f"linalg.{op} ", text)
        self.assertRegex(text, r'linalg.matmul .* loc\("/head \\221\\22/MatMul"\)')
        self.assertIn("dense_resource<dense>", text)
        self.assertIn("func.func @forward(", output_of("mlir-opt", stdin=self.imported(model)))

    def test_a_mask_is_folded_and_a_weight_is_not(self):
        model = parse(
            """net (float[20, 20] x) => (float[20, 20] y) {
                shape = Shape(x)
                ones = ConstantOfShape<value = float[1] {1}>(shape)
                mask = Trilu(ones)
                turned = Transpose(w)
                y = Sum(x, mask, turned)
            }""",
            w=floats(20, 20),
        )
        text = self.imported(model)
        self.assertEqual(text.count("linalg.generic"), 2)
        self.assertIn("linalg.transpose", text)

    def test_the_list_of_operators_is_current(self):
        listed = output_of(BUILD / "test/onnx/list-onnx-operators")
        self.assertTrue((SOURCE / "docs/onnx.md").read_text().endswith(listed), "run ./dev docs")


class DynamicShapes(ModelTest):
    def test_one_library_takes_any_batch_and_length(self):
        model = attention_model()
        w, table = map(onnx.numpy_helper.to_array, model.graph.initializer[:2])
        self.assertIn("tensor<?x2x?x4xf32>", self.imported(model))
        layer = self.compiled(model)
        for batch, length in (1, 1), (3, 7), (2, 40):
            x = floats(batch, length, 8)
            q = (x @ w).reshape(batch, length, 2, 4).transpose(0, 2, 1, 3)
            scores = np.where(np.tri(length), q @ q.swapaxes(2, 3), -np.inf)
            weights = np.exp(scores - scores.max(3, keepdims=True))
            mixed = weights / weights.sum(3, keepdims=True) @ q
            expected = mixed.transpose(0, 2, 1, 3).reshape(x.shape) + table[:length]
            y, last = layer(x)
            np.testing.assert_allclose(y, expected, atol=1e-3)
            np.testing.assert_allclose(last, expected[:, -1], atol=1e-3)
        with self.assertRaises(graft.Error):
            layer(floats(1, 41, 8))

    def test_an_open_extent_may_turn_out_to_be_broadcast(self):
        add = self.compiled(parse("g (float[a] x, float[b] y) => (float[c] z) { z = Add(x, y) }"))
        for a, b in (5, 5), (1, 4), (4, 1):
            x, y = floats(a), floats(b)
            np.testing.assert_array_equal(add(x, y), x + y)

    def test_expand_and_einsum_broadcast_an_open_extent(self):
        expand = parse("g (float[n, 2] x, int64[2] s) => (float[] y) { y = Expand(x, s) }")
        product = parse("""g (float[a, 2, 2] x, float[b, 2, 2] y) => (float[] z) {
            z = Einsum<equation = "...ij,...jk->...ik">(x, y)
        }""")
        row, rows, x, y = floats(1, 2), floats(3, 2), floats(1, 2, 2), floats(3, 2, 2)
        self.assert_right(
            (expand, [row, np.array([3, 2])], [row.repeat(3, 0)]),
            (expand, [rows, np.array([1, 2])], [rows]),
            (product, [x, y], [x @ y]),
        )

    def test_impossible_extents_fail_the_call(self):
        far = "b () => (float[] u) { t = Gather(x, far) u = Neg(t) }"
        for body, numbers in (
            ("y = Expand(x, n)", [5]),
            ("t = Tile(x, n) y = ReduceSum(t)", [-3]),
            ("t, u = Split(x, n) y = ReduceSum(t)", [50_000_000, -49_999_996]),
            (f"y = If<then_branch = {far}, else_branch = {far}>(c)", [0]),
        ):
            with self.subTest(body):
                text = f"g (float[m] x, int64[{len(numbers)}] n) => (float[] y) {{"
                text += f"c = Cast<to = 9>(n) {body} }}"
                case = Case(
                    "case", parse(text, far=2**40), [floats(4), np.array(numbers)], [floats(1)]
                )
                self.assertRegex(
                    find_faults([case])["case"], "cannot expand|negative|do not fit|out of range"
                )

    def test_operators_on_open_extents(self):
        x, open_x = floats(1, 2, 5, 6), "g (float[1, 2, h, w] x) => (float[] y)"
        pooled = np.pad(x, [(0, 0), (0, 0), (0, 1), (0, 0)], constant_values=-np.inf)
        pool = "{ y = MaxPool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(x) }"
        bounds = {"a": [-2, 1], "b": [-99, 99], "axes": [2, 3], "by": [-2, 3]}
        scales = {"none": floats(0), "by": np.float32([1, 1, 2, 2])}
        self.assert_right(
            (parse(open_x + "{ y = CumSum<reverse = 1>(x, axis) }", axis=3), [x],
             [x[..., ::-1].cumsum(3)[..., ::-1]]),
            (parse(open_x + "{ y = Slice(x, a, b, axes, by) }", **bounds),
             [x], [x[:, :, -2::-2, 1::3]]),
            (parse(open_x + pool), [x], [pooled.reshape(1, 2, 3, 2, 3, 2).max((3, 5))]),
            (parse(open_x + "{ y = Resize(x, none, by) }", **scales),
             [x], [x.repeat(2, 2).repeat(2, 3)]),
            (parse("g (float[1, 2, 5, 6] x, int64[3] s) => (float[] y) { y = Reshape(x, s) }"),
             [x, np.array([0, -1, 4])], [x.reshape(1, -1, 4)]),
        )  # fmt: skip


class Rounding(ModelTest):
    def test_no_step_rounds_too_early_or_too_late(self):
        halves = "g (float16[1] x, float16[1] y) => (float16[1] a, float16[1] b)"
        halves += "{ a = Mean(x, x) b = Sum(x, x, y) }"
        large, x = np.float16([40000]), np.arange(20, dtype="f")
        resize = """g (float[20] x) => (float[] y) {
            y = Resize<coordinate_transformation_mode = "asymmetric",
                       nearest_mode = "floor">(x, none, by)
        }"""
        self.assert_right(
            (parse(halves), [large, -large], [large, large]),
            (parse(resize, none=floats(0), by=np.float32([0.2])), [x], [x[::5]]),
            (parse("g (float[1] x, int64[1] n) => (float[1] y) { y = Pow(x, n) }"),
             [np.float32([-1]), np.array([2**24 + 1])], [np.float32([-1])]),
        )  # fmt: skip


class Graphs(ModelTest):
    def test_functions_have_overloads_and_default_attributes(self):
        function = """<domain: "local", opset_import: ["" : 20]>
            F<slope>(a) => (b) {{ b = {}<alpha: float = @slope>(a) }}"""
        model = parse(
            """g (float[4] x) => (float[4] p, float[4] q, float[4] r) {
                p = local.F<slope = 0.5>(x)
                q = local.F(x)
                r = local.F(x)
            }"""
            + function.format("LeakyRelu")
            + function.format("Elu")
        )
        default = helper.make_attribute("slope", 0.25).SerializeToString()
        model.functions[0].MergeFromString(field(11, default))
        model.functions[1].MergeFromString(field(13, b"smooth"))
        model.graph.node[2].MergeFromString(field(8, b"smooth"))
        x = np.float32([-2, -1, 0, 3])
        for got, negative in zip(self.compiled(model)(x), (x / 2, x / 4, np.expm1(x)), strict=True):
            np.testing.assert_allclose(got, np.where(x < 0, negative, x), atol=1e-6)

    def test_control_flow_and_nodes_out_of_order(self):
        doubling = """g (float x) => (float y, float[n] all) {
            y, all = Loop<body = b (int64 i, bool c, float v) => (bool more, float w, float seen) {
                w = Add(v, v)
                more = Less(w, limit)
                seen = Identity(v)
            }>(most, yes, x)
        }"""
        choice = """g (bool c, float[4] x) => (float[n] y) {
            y = If<then_branch = t () => (float[8] a) { a = Concat<axis = 0>(later, x) },
                   else_branch = e () => (float[4] b) { b = Identity(x) }>(c)
            later = Neg(x)
        }"""
        x, three = floats(4), np.float32(3)
        self.assert_right(
            (parse(doubling, limit=np.float32(20), most=2**63 - 1, yes=True), [three],
             [np.float32(24), np.float32([3, 6, 12])]),
            (parse(doubling, limit=np.float32(20), most=2, yes=True), [three],
             [np.float32(12), np.float32([3, 6])]),
            (parse(choice), [np.bool_(True), x], [np.concatenate([-x, x])]),
            (parse(choice), [np.bool_(False), x], [x]),
        )  # fmt: skip

    def test_a_counter_that_is_declared_as_a_vector(self):
        model = parse(
            """g (float[3] x) => (float[3, 1] y) {
            y = Loop<body = b (int64[1] i, bool[1] c) => (bool[1] d, float[1] e) {
                d = Identity(c)
                e = Gather(x, i)
            }>(count, yes)
        }""",
            count=3,
            yes=True,
        )
        x = floats(3)
        self.assert_right((model, [x], [x[:, None]]))

    def test_types_narrower_than_a_half(self):
        def widened(tensor, expected):
            model = parse("g () => (float[] y) { y = Cast<to = 1>(w) }", 25, w=tensor)
            return model, [], [np.float32(expected)]

        def rounded(attributes, x, expected):
            text = "g (float[4] x) => (float[] y) { n = Cast<%s>(x) y = Cast<to = 1>(n) }"
            return parse(text % attributes, 25), [np.float32(x)], [np.float32(expected)]

        self.assert_right(
            widened(raw(21, 3, [0xF1, 0x08]), [1, 15, 8]),  # uint4
            widened(raw(22, 300, [0x7F] * 150), [-1, 7] * 150),  # int4
            widened(raw(26, 4, [0b11100100]), [0, 1, -2, -1]),  # int2
            widened(raw(17, 3, [0x38, 0xFE, 0x7F]), [1, -448, np.nan]),  # float8e4m3fn
            widened(raw(23, 2, [0x97]), [6, -0.5]),  # float4e2m1
            widened(raw(24, 2, [127, 130]), [1, 8]),  # float8e8m0
            rounded("to = 17", [17, 19, 1e6, -np.inf], [16, 20, 448, -448]),
            rounded("to = 17, saturate = 0", [17, 464, 465, 0.3], [16, 448, np.nan, 0.3125]),
            rounded("to = 19, saturate = 0", [9, 11, -1e6, 0.3], [8, 12, -np.inf, 0.3125]),
            rounded("to = 22", [7, -8, 3, 0], [7, -8, 3, 0]),
        )

    def test_weights_that_cannot_take_effect_are_refused(self):
        text = "g (float[1, 20] x) => (float[1, 20] y) { y = Gemm(x, w, b) }"
        tensors = {"w": floats(20, 20), "b": floats(20)}
        command = ["graft-opt", self.save(parse(text, **tensors)), f"--weights={self.folder / 'w'}"]
        self.write("w", encode(tensors))
        self.assert_fails(run(*command), "the tensor 'b'", "would have no effect")
        self.write("w", encode({"w": tensors["w"]}))
        self.assertIn(tensors["w"].tobytes().hex().upper(), output_of(*command))

    def test_a_sparse_initializer(self):
        model = parse("g (float[2, 3] x) => (float[2, 3] y) { y = Add(x, s) }")
        values = helper.make_tensor("s", onnx.TensorProto.FLOAT, [2], [5, 7])
        indices = helper.make_tensor("", onnx.TensorProto.INT64, [2, 2], [0, 1, 1, 2])
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2, 3]))
        got = self.compiled(model)(np.ones((2, 3), np.float32))
        np.testing.assert_array_equal(got, [[1, 6, 1], [1, 1, 8]])

    def test_external_data_is_read_at_any_offset_and_is_in_the_depfile(self):
        w = floats(300)
        tensor = onnx.TensorProto(data_type=1, dims=[300], data_location=onnx.TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value="data/w.bin")
        tensor.external_data.add(key="offset", value="3")
        data = self.write("data/w.bin", b"abc" + w.tobytes() + b"rest")
        model = parse("g (float[300] x) => (float[300] y) { y = Add(x, w) }", w=tensor)
        np.testing.assert_array_equal(self.compiled(model)(w), w + w)
        depfile = self.folder / "model.d"
        self.imported(model, "--config=cpu", f"--depfile={depfile}", "-o", self.folder / "a.so")
        self.assertIn(str(data), depfile.read_text())


if __name__ == "__main__":
    unittest.main()
