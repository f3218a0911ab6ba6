"""Launches a cubin as its description says, with CuPy and no code of Graft's.

    graft-opt configs/examples/linear_relu.mlir --config=cuda -o linear_relu.cubin
    python3 examples/cupy/launch_cubin.py linear_relu.cubin

For a GPU that is not sm_8x, add a flag such as --set=chip=sm_90 to the first command.
"""

import base64
import json
import sys
from pathlib import Path
from typing import Any

import cupy  # type: ignore[import]
import numpy

TYPES = {"f16": "float16", "f32": "float32", "f64": "float64", "i1": "bool"}
TYPES |= {f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}


def prepare_argument(value: Any, entry: Any) -> Any:
    dtype = numpy.dtype(TYPES[entry["element_type"]])
    if entry["shape"] is None:
        return dtype.type(value)  # CuPy passes a NumPy scalar by value, at its own width.
    if list(value.shape) != entry["shape"] or value.dtype != dtype:
        raise ValueError(f"expected {dtype} {entry['shape']}, got {value.dtype} {value.shape}")
    # A kernel takes dense rows that are aligned to 16 bytes, as those of a copy are.
    return value if value.flags.c_contiguous and value.data.ptr % 16 == 0 else value.copy(order="C")


def allocate(entry: Any) -> Any:
    dtype = TYPES[entry["element_type"]]
    if "base64" not in entry:
        return cupy.empty(entry["shape"], dtype)
    return cupy.asarray(numpy.frombuffer(base64.b64decode(entry["base64"]), dtype))


class Function:
    """Any function of static shape in a cubin. It runs on the current stream."""

    def __init__(self, cubin: Path, name: str) -> None:
        description = json.loads(cubin.with_suffix(".json").read_text())
        if description["version"] != 1:
            raise ValueError(f"expected a description of version 1, got {description['version']}")
        self.signature = {entry["name"]: entry for entry in description["functions"]}[name]
        self.module = cupy.RawModule(path=str(cubin))
        self.state = list(map(allocate, self.signature.get("state", [])))
        self.launches = []
        for launch in description["kernels"]:
            if launch["function"] == name:
                kernel = self.module.get_function(launch["name"])
                if launch["dynamic_shared_bytes"]:
                    kernel.max_dynamic_shared_size_bytes = launch["dynamic_shared_bytes"]
                self.launches.append((kernel, launch))

    def __call__(self, *arguments: Any) -> list[Any]:
        pairs = zip(arguments, self.signature["arguments"], strict=True)
        values = {
            "argument": [prepare_argument(*pair) for pair in pairs],
            "result": list(map(allocate, self.signature["results"])),
            "temporary": list(map(allocate, self.signature["temporaries"])),
            "constant": list(map(allocate, self.signature["constants"])),
            "state": self.state,
        }
        for kernel, launch in self.launches:
            kernel(
                tuple(launch["grid"]),
                tuple(launch["block"]),
                tuple(values[entry["kind"]][entry["index"]] for entry in launch["arguments"]),
                shared_mem=launch["dynamic_shared_bytes"],
            )
        return values["result"]


def main(cubin: Path) -> None:
    layer = Function(cubin, "linear_relu")
    random = numpy.random.default_rng(0)
    shapes = [entry["shape"] for entry in layer.signature["arguments"]]
    x, w, bias = (random.standard_normal(shape, dtype=numpy.float32) for shape in shapes)
    (result,) = layer(*map(cupy.asarray, (x, w, bias)))
    expected = numpy.maximum(x.astype(numpy.float64) @ w + bias, 0)
    error = abs(cupy.asnumpy(result) - expected).max()
    print(f"The largest difference from NumPy is {error:.2g}.")
    sys.exit(0 if error < 1e-3 else 1)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
