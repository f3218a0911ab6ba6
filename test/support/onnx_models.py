"""ONNX models for tests: written as text, merged to share one compile, and run."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import SKIPPED, run

try:
    import onnx
    import onnx.parser
    from onnx import helper, numpy_helper
except ImportError:
    print("skipped: python3-onnx is not installed")
    sys.exit(SKIPPED)


def parse(text, opset=20, **initializers):
    """A model from ONNX's text syntax, from its graph's name on."""
    header = f'<ir_version: 8, opset_import: ["" : {opset}, "local" : 1]>'
    model = onnx.parser.parse_model(header + text)
    for name, value in initializers.items():
        is_tensor = isinstance(value, onnx.TensorProto)
        tensor = model.graph.initializer.add()
        tensor.CopyFrom(value if is_tensor else numpy_helper.from_array(np.asarray(value)))
        tensor.name = name
    return model


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list
    expected: list

    def free_inputs(self):
        given = {tensor.name for tensor in self.model.graph.initializer}
        return [value for value in self.model.graph.input if value.name not in given]

    def frozen(self, is_frozen=lambda position, array: True):
        """The case with some inputs as initializers."""
        model, inputs = onnx.ModelProto(), []
        model.CopyFrom(self.model)
        pairs = zip(self.free_inputs(), self.inputs, strict=True)
        for position, (value, array) in enumerate(pairs):
            if is_frozen(position, array):
                model.graph.initializer.append(numpy_helper.from_array(array, value.name))
            else:
                inputs.append(array)
        return Case(self.name, model, inputs, self.expected)


def merge(cases):
    """One model that calls each case's graph as a function, with its own opset."""
    nodes, inputs, outputs, functions = [], [], [], []
    for number, case in enumerate(cases):
        graph, free = case.model.graph, case.free_inputs()
        constants = [helper.make_node("Constant", [], [t.name], value=t) for t in graph.initializer]
        function = onnx.FunctionProto(
            domain="cases",
            name=str(number),
            input=[value.name for value in free],
            output=[value.name for value in graph.output],
            node=[*constants, *graph.node],
            opset_import=case.model.opset_import,
        )
        functions += [function, *case.model.functions]
        ends = []
        for values, into in (free, inputs), (graph.output, outputs):
            ends.append([f"{number}.{len(ends)}.{i}" for i in range(len(values))])
            for value, name in zip(values, ends[-1], strict=True):
                into.append(onnx.ValueInfoProto(name=name, type=value.type))
                for dim in into[-1].type.tensor_type.shape.dim:
                    if dim.dim_param:
                        dim.dim_param += f".{number}"
        nodes.append(helper.make_node(str(number), *ends, name=case.name, domain="cases"))
    return helper.make_model(
        helper.make_graph(nodes, "cases", inputs, outputs), functions=functions
    )


def differs(got, expected):
    if got.shape != expected.shape or got.dtype != expected.dtype:
        return f"got {got.dtype}{list(got.shape)}, not {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind != "f":
        return "" if np.array_equal(got, expected) else "the integers differ"
    tolerance = 1e-2 if expected.dtype == np.float16 else 1e-3
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    is_close = np.allclose(got, expected, tolerance, tolerance * scale / 10, equal_nan=True)
    return "" if is_close else "the numbers differ"


def find_faults(cases, *flags):
    """Runs the cases in one process. Gives what is wrong with each that fails, by name."""
    if not cases:
        return {}
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work)
        (folder / "cases.onnx").write_bytes(merge(cases).SerializeToString())
        files = []
        for i, array in enumerate(array for case in cases for array in case.inputs):
            np.save(folder / f"in{i}.npy", array)
            files.append(f"--input=in{i}.npy")
        results = [(case.name, array) for case in cases for array in case.expected]
        files += [f"--output=out{i}.npy" for i in range(len(results))]
        ran = run("graft-run", "cases.onnx", *(flags or ["--config=cpu"]), *files, cwd=folder)
        if ran.returncode == 0:
            return {
                name: fault
                for i, (name, array) in enumerate(results)
                if (fault := differs(np.load(folder / f"out{i}.npy"), np.asarray(array)))
            }
    message = next((line for line in ran.stderr.splitlines() if "error" in line), ran.stderr)
    blamed = [case for case in cases if f"{case.name}/" in message or len(cases) == 1]
    if blamed:
        others = [case for case in cases if case is not blamed[0]]
        return {blamed[0].name: message} | find_faults(others, *flags)
    half = len(cases) // 2
    return find_faults(cases[:half], *flags) | find_faults(cases[half:], *flags)
