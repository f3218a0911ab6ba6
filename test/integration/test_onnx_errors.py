"""Each bad model gets one error that says where and why."""

import os
import unittest

import numpy as np
from harness import FolderTest, run
from onnx_models import helper, onnx, parse

RELU = "g (float[2] x) => (float[2] y) { y = Relu(x) }"
INPUTS = """g (float[2, 3] x, float[1, 2, 4, 4] image, int64[1] n, int32[2, 3] i, bool c, float s)
    => (float[] y)"""
CONSTANTS = {
    "zero": [0],
    "five": [5],
    "pair": [1, 1],
    "open": [-1, -1],
    "minus": [-4],
    "huge": [2**40, 2**40],
    "deep": [1] * 33,
    "w": np.ones((2, 2, 3, 3), np.float32),
    "yes": True,
    "half": np.float32(0.5),
    "scales": np.float32([1, -1]),
}
BODY = "body = b (int64 k, bool on, float[2, 3] v) => (bool on, float[] o%s) { %s }"

# A graph's nodes, and what the error about the last one says.
BAD_NODES = {
    "y = Add(x, nowhere)": "nothing defines the value 'nowhere'",
    "y = Add(x)": "input 1 is missing",
    "y = Relu(x, x)": "expected at most 1 inputs, got 2",
    "y = Relu<alpha = 1.0>(x)": "it has no attribute 'alpha'",
    "y = Elu<alpha = 1>(x)": "expected FLOAT for the attribute 'alpha', got INT",
    "y = Elu<alpha = 1.0, alpha = 2.0>(x)": "the attribute 'alpha' is given twice",
    "y = Concat(x, x)": "the attribute 'axis' is missing",
    "y, z = Relu(x)": "it has no output 1",
    "y, y = Split(x)": "the value 'y' is defined twice",
    'y = Gelu<approximate = "tan">(x)': "unknown approximate 'tan'; did you mean 'tanh'?",
    "y = Add(x, i)": "expected operands of one type, got float and int32",
    "y = Exp(i)": "it does not take int32",
    "y = Cast<to = 8>(x)": "tensors of type string are not supported",
    "y = Cast<to = 24>(x)": "casts to float8e8m0 are not supported",
    "y = Add(x, image)": "cannot broadcast [2, 3] with [1, 2, 4, 4]",
    "y = MatMul(x, x)": "cannot multiply [2, 3] with [2, 3]",
    "y = Gemm(image, x)": "expected a tensor of rank 2, got the shape [1, 2, 4, 4]",
    "y = Softmax<axis = 2>(x)": "the axis 2 is outside of rank 2",
    "y = ReduceSum(x, pair)": "the axis 1 is given twice",
    "y = ReduceSum(x, n)": "input 1 must be a constant",
    "y = Transpose<perm = [0, 0]>(x)": "expected a permutation of 2 axes, got [0, 0]",
    "y = Reshape(x, five)": "cannot reshape [2, 3] to [5]",
    "y = Reshape(x, open)": "has -1 more than once",
    "y = Reshape(x, x)": "expected a list of at most 4096 integers, got float[2, 3]",
    "y = ConstantOfShape(minus)": "the shape [-4] has a negative extent",
    "y = ConstantOfShape(huge)": "has more than 2^48 elements",
    "y = ConstantOfShape(deep)": "expected at most 32 dimensions, got 33",
    "y = Squeeze(x, zero)": "expected the shape [1, 3], got [2, 3]",
    "y = Clip(x, x)": "expected one element, got the shape [2, 3]",
    "y = Gather(x, five)": "the index 5 is outside of an extent of 2",
    "y = Gather(x, x)": "expected integers as indices, got float",
    "y = GatherND(x, i)": "indices of [2, 3] do not fit data of [2, 3]",
    "y = Slice(x, zero, five, zero, zero)": "a step is 0",
    "y = Slice(x, zero, pair)": "the starts, ends, axes and steps differ in number",
    "y = Split(x, five)": "a piece of [5, 3] at [0, 0] does not fit [2, 3]",
    "y = Split(x, zero)": "pieces of [0] do not add up to [2]",
    "y = Pad(x, pair)": "expected 4 pads, got 2",
    "y = Tile(x, five)": "expected 2 repeats, got 1",
    "y, z = TopK(x, five)": "expected a k from 0 to [3], got [5]",
    "y = Conv<group = 3>(image, w)": "cannot make 3 groups",
    "y = Conv<group = 2>(image, w)": "in 2 groups do not fit an image of [1, 2, 4, 4]",
    "y = Conv<strides = [0, 1]>(image, w)": "expected 2 strides from 1 to 2^31 - 1, got [0, 1]",
    "y = Conv<kernel_shape = [2, 2]>(image, w)": "the kernel_shape [2, 2] is not [3, 3]",
    "y = MaxPool<kernel_shape = [5, 5]>(image)": "is larger than the padded image of [4, 4]",
    "y = MaxPool<kernel_shape = [2]>(image)": "a kernel of [2] does not fit an image of [4, 4]",
    'y = Einsum<equation = "ij->k">(x)': "a label of the result is repeated, or in no input",
    'y = Einsum<equation = "i+j">(x)': "cannot read the equation at '+j'",
    "y = Resize(x)": "expected either scales or sizes",
    "y = Resize(x, x, scales)": "expected positive scales",
    "y = Dropout(x, half, yes)": "training is not supported",
    "l = SequenceConstruct(x) y = Relu(l)": "expected a tensor, got a sequence",
    "l = SequenceConstruct(x) y = SequenceAt(l, five)": "5 is outside of a sequence of 1",
    "y = Loop<%s>(n, yes, x)" % (BODY % ("", "o = Concat<axis = 0>(v, v)")): (
        "a carried value changes its shape from [2, 3] to [4, 3]"
    ),
    "y = Loop<%s>(n, yes, x)" % (BODY % ("", "o = Cast<to = 6>(v)")): "changes its type",
    "y = Loop<%s>(n, yes)" % (BODY % ("", "o = Relu(v)")): "expected a graph of 2 inputs, got 3",
    "y, z = Loop<%s>(n, yes, x)" % (BODY % (", int64[] r", "o = Relu(v) r = Range(k, n, five)")): (
        "the shape of a scan output depends on the iteration"
    ),
    "y = If<then_branch = t () => (float[] x) {}, else_branch = e () => (float[] s) {}>(c)": (
        "one branch gives float[2, 3], and the other float[]"
    ),
}


def functions(count, calls):
    """A model whose function i calls function i + 1 so many times."""
    text = "g (float[2] x) => (float[2] y) { y = local.F0(x) }"
    for i in range(count):
        callee = f"local.F{i + 1}" if i + 1 < count else "Relu"
        nodes = " ".join(f"v{k + 1} = {callee}(v{k})" for k in range(calls))
        text += f'<domain: "local", opset_import: ["" : 20]> F{i} (v0) => (v{calls}) {{ {nodes} }}'
    return parse(text)


class Errors(FolderTest):
    def assert_refused(self, model, *words):
        data = model if isinstance(model, bytes) else model.SerializeToString()
        self.assert_fails(run("graft-opt", self.write("in/bad.onnx", data)), "bad.onnx: ", *words)

    def test_nodes(self):
        for nodes, words in BAD_NODES.items():
            with self.subTest(nodes):
                self.assert_refused(
                    parse(f"{INPUTS} {{ {nodes} }}", **CONSTANTS), "node 'y'", words
                )

    def test_all_unsupported_operators_are_named_at_once(self):
        nodes = "a = Unique(x) b = Unique(x) c = Unique(x) d = Unique(x) e = local.Mine(x)"
        self.assert_refused(
            parse(f"g (float[2] x) => (float[2] y) {{ {nodes} y = Gelu(x) }}", 17),
            "'Unique' of opset 17: nodes 'a', 'b', 'c' and 1 more",
            "'Mine' of 'local', opset 1: node 'e'",
            "'Gelu' of opset 17 (it begins at 20): node 'y'",
        )

    def test_files_and_versions(self):
        self.assert_refused(parse(RELU).SerializeToString()[:-20], "truncated")
        self.assert_refused(b"", "it has no graph")
        self.assert_refused(parse(RELU, 0), "expected an opset from 1 to 26, got none")
        self.assert_refused(parse(RELU, 27), "got 27")
        model = parse(RELU)
        model.ir_version = 14
        self.assert_refused(model, "expected an IR version of at most 13, got 14")

    def test_inputs_and_outputs(self):
        for signature, words in {
            "(float[] x) => (float[2] y)": "input 'x': its rank must be declared",
            "(string[2] x) => (float[2] y)": "input 'x': a tensor of type string cannot be passed",
            "(float[2] x) => (int32[2] y)": "declared as int32, and computed as float",
            "(float[2] x) => (float[3] y)": "declared with an extent of 3, and computed as [2]",
            "(float[n] x) => (float[1, n] y)": "declared with rank 2, and computed as [n]",
        }.items():
            self.assert_refused(parse(f"g {signature} {{ y = Relu(x) }}"), words)

    def test_cycles_and_limits(self):
        cycle = parse("g (float[2] x) => (float[2] y) { y = Add(x, z) z = Relu(y) }")
        cycle.graph.node[1].name = "two\nlines"
        self.assert_refused(cycle, r"node 'two\0Alines': the graph has a cycle through the value")
        recursive = functions(2, 1)
        recursive.functions[1].node[0].CopyFrom(
            helper.make_node("F0", ["v0"], ["v1"], domain="local")
        )
        self.assert_refused(recursive, "the function 'F0' calls itself")
        self.assert_refused(functions(40, 1), "nested more than 30 deep")
        self.assert_refused(functions(25, 4), "more than 200000 nodes")

    def test_data_that_does_not_fit(self):
        for fields, words in (
            (
                {"dims": [2**40], "raw_data": b"1234"},
                "bytes of data for float[1099511627776], got 4",
            ),
            (
                {"dims": [2], "float_data": [1, 2, 3]},
                "expected 8 bytes of data for float[2], got 12",
            ),
            ({"dims": [-2]}, "negative extent"),
        ):
            tensor = onnx.TensorProto(data_type=1, **fields)
            self.assert_refused(parse(RELU, w=tensor), "initializer 'w'", words)
        for dims, index, words in ([4], 4, "outside of [4]"), ([2**30], 0, "more than 256 MiB"):
            model = parse(RELU)
            values = helper.make_tensor("w", onnx.TensorProto.FLOAT, [1], [1])
            indices = helper.make_tensor("", onnx.TensorProto.INT64, [1], [index])
            model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, dims))
            self.assert_refused(model, words)

    def test_external_data_stays_in_the_folder(self):
        outside = self.write("in-other/w.bin", bytes(8))
        folder = self.write("in/w.bin", bytes(8)).parent
        (folder / "link.bin").symlink_to(outside)
        (folder / "door").symlink_to(outside.parent)
        os.mkfifo(folder / "pipe")
        for location, offset, words in (
            ("../in-other/w.bin", "0", "expected a relative path without '..'"),
            (str(outside), "0", "expected a relative path without '..'"),
            ("link.bin", "0", "a link leads out of the model's folder"),
            ("door/w.bin", "0", "a link leads out of the model's folder"),
            ("pipe", "0", "it is not a regular file"),
            ("none.bin", "0", "No such file"),
            ("w.bin", "1", "expected 8 bytes at 1 in 'w.bin', which has 8"),
            ("w.bin", "-1", "expected a number as the offset"),
        ):
            tensor = onnx.TensorProto(data_type=1, dims=[2], data_location=1)
            tensor.external_data.add(key="location", value=location)
            tensor.external_data.add(key="offset", value=offset)
            self.assert_refused(parse(RELU, w=tensor), "initializer 'w'", words)


if __name__ == "__main__":
    unittest.main()
