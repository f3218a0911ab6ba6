"""Writes model.onnx: a small network for images of 32 by 32, with random weights and any batch.

docs/getting-started.md takes it to a library.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save  # type: ignore[import]

SHAPES = {"w1": (32, 3, 3, 3), "b1": (32,), "w2": (64, 32, 3, 3), "b2": (64,)}
SHAPES |= {"w3": (10, 64 * 16 * 16), "b3": (10,)}

random = np.random.default_rng(0)
weights = [
    numpy_helper.from_array(random.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype("f"), name)
    for name, shape in SHAPES.items()
]
nodes = [
    helper.make_node("Conv", ["images", "w1", "b1"], ["a"], "conv1", pads=[1] * 4),
    helper.make_node("Relu", ["a"], ["b"], "relu1"),
    helper.make_node("MaxPool", ["b"], ["c"], "pool", kernel_shape=[2, 2], strides=[2, 2]),
    helper.make_node("Conv", ["c", "w2", "b2"], ["d"], "conv2", pads=[1] * 4),
    helper.make_node("Relu", ["d"], ["e"], "relu2"),
    helper.make_node("Flatten", ["e"], ["f"], "flatten"),
    helper.make_node("Gemm", ["f", "w3", "b3"], ["g"], "linear", transB=1),
    helper.make_node("Softmax", ["g"], ["scores"], "softmax"),
]
images = helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 3, 32, 32])
scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", 10])
graph = helper.make_graph(nodes, "classifier", [images], [scores], weights)
save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), "model.onnx")
