"""ONNX's own backend tests, from libonnx-testdata or the folder $ONNX_TESTDATA."""

import os
import re
import sys
import unittest
from pathlib import Path

from harness import SKIPPED
from onnx_models import Case, find_faults, numpy_helper, onnx

DATA = Path(os.environ.get("ONNX_TESTDATA", "/usr/share/libonnx-testdata/data"))
TYPES = "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 FLOAT DOUBLE"
UNSUPPORTED = "Bernoulli ImageDecoder RandomUniformLike TfIdfVectorizer Unique"
LEFT_OUT = re.compile(
    "training_dropout"  # Random numbers.
    "|bfloat16|BFLOAT16"  # Recorded as uint16.
    # ONNX Runtime disagrees with these recordings, and Graft agrees with it.
    "|maxunpool_export_with_output_shape|downsample_scales_(cubic|linear)_align_corners"
)
# Every input of these gives a shape, and so does any later input of those.
ALL_SHAPES = {"Range", "ConstantOfShape", "MelWeightMatrix"}
LATER_SHAPES = {"Resize", "Upsample", "OneHot", "Dropout"}


def read_case(folder):
    """None if the test is outside of what the importer takes."""
    model = onnx.load(str(folder / "model.onnx"))
    graph, types = model.graph, {getattr(onnx.TensorProto, name) for name in TYPES.split()}
    ops = {node.op_type for node in graph.node}
    if (
        LEFT_OUT.search(folder.name)
        or ops & set(UNSUPPORTED.split())
        or any(node.domain for node in graph.node)
        or any(v.type.tensor_type.elem_type not in types for v in [*graph.input, *graph.output])
    ):
        return None

    def read(prefix):
        paths = folder.glob(f"test_data_set_0/{prefix}_*.pb")
        ordered = sorted(paths, key=lambda path: (len(path.name), path.name))
        return [numpy_helper.to_array(onnx.load_tensor(str(path))) for path in ordered]

    def gives_shape(position, array):
        if ops <= ALL_SHAPES or re.search("test_range|window", folder.name):
            return True
        return position > 0 and (ops & LATER_SHAPES or array.dtype == "int64" and array.ndim < 2)

    return Case(folder.name, model, read("input"), read("output")).frozen(gives_shape)


def read_cases():
    cases = (read_case(path.parent) for path in sorted(DATA.glob("*/*/model.onnx")))
    return [case for case in cases if case]


class Suite(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cases = read_cases()

    def assert_right(self, cases, *flags):
        faults = {}
        for first in range(0, len(cases), 40):
            faults |= find_faults(cases[first : first + 40], *flags)
        self.assertFalse(faults, "".join(f"\n{name}: {fault}" for name, fault in faults.items()))

    def test_on_the_cpu(self):
        self.assertGreater(len(self.cases), 900)
        self.assert_right(self.cases)

    def test_with_all_inputs_constant_so_that_most_is_folded(self):
        self.assert_right([case.frozen() for case in self.cases[::3]])

    def test_on_the_simulator(self):
        cases = [
            c for c in self.cases if not re.search("compress|nonzero|nonmax|test_loop", c.name)
        ]
        self.assert_right(cases[::16], "--config=cuda", "--device=sim")


if __name__ == "__main__":
    if not DATA.is_dir():
        print("skipped: libonnx-testdata is not installed")
        sys.exit(SKIPPED)
    unittest.main()
