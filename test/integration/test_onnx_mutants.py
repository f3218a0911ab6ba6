"""No mutant of a model crashes the importer, or makes it give IR that is not valid.

With `--write FOLDER`, writes the models there instead, as a corpus for libFuzzer.
"""

import sys
import unittest
from pathlib import Path

import test_onnx
import test_onnx_errors
import test_onnx_suite
from harness import BUILD, FolderTest, run
from onnx_models import parse


def with_open_extents(case):
    case = case.frozen(lambda position, array: False)
    for value in case.free_inputs():
        for dim in value.type.tensor_type.shape.dim:
            dim.dim_param = f"n{dim.dim_value}"
    return case


def generate():
    yield test_onnx.attention_model()
    yield test_onnx_errors.functions(3, 2)
    for nodes in test_onnx_errors.BAD_NODES:
        yield parse(f"{test_onnx_errors.INPUTS} {{ {nodes} }}", **test_onnx_errors.CONSTANTS)
    for number, case in enumerate(test_onnx_suite.read_cases()):
        # Without declared shapes, a mutant with other extents is still sound.
        for value in case.model.graph.output:
            value.type.tensor_type.ClearField("shape")
        yield (case, case.frozen(), with_open_extents(case))[number % 3].model


def write_models(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, model in enumerate(generate()):
        if model.ByteSize() < 10_000:
            (folder / f"{number:04}.onnx").write_bytes(model.SerializeToString())
    return sorted(folder.glob("*.onnx"))


class Mutants(FolderTest):
    def test_the_importer_survives(self):
        last = BUILD / "test/onnx/last-mutant.onnx"
        result = run(BUILD / "test/onnx/mutate-onnx", 20, last, *write_models(self.folder))
        self.assertEqual(result.returncode, 0, f"see {last}:\n{result.stderr[-2000:]}")
        self.assertIn("error: ", result.stderr)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write_models(Path(sys.argv[2]))
    else:
        unittest.main()
