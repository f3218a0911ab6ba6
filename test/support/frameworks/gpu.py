"""The GPU behind the stand-ins for PyTorch and CuPy.

The stand-in driver only logs launches. This reads them back, and computes with NumPy what the
function should, at the addresses that were passed. STAND_IN_DESCRIPTIONS is a glob of launch
descriptions. STAND_IN_DEFECTS is a JSON object from a block's number of threads to a defect.
Every dynamic extent is taken to be DYNAMIC.
"""

import ctypes
import glob
import json
import math
import os
import signal
from pathlib import Path

import numpy

FUNCTIONS = {
    "dynamic": lambda a, b: a @ b,
    "matmul": lambda a, b: a @ b,
    "batch_matmul": lambda a, b: a @ b,
    "linear_relu": lambda a, b, c: numpy.maximum(a @ b + c, 0),
    "bytes": lambda a, b: a @ b,
    "recorded": lambda a, b: a @ b,
    "matmul_relu": lambda a, b: numpy.maximum(a @ b, 0),
    "chain": lambda a, b, constant: a @ b @ constant,
}
DYNAMIC = 8
DEFECTS = json.loads(os.environ.get("STAND_IN_DEFECTS", "{}"))
DESCRIPTIONS = [
    json.loads(Path(path).read_text()) for path in glob.glob(os.environ["STAND_IN_DESCRIPTIONS"])
]

driver = ctypes.CDLL("libcuda.so.1")
log = Path(os.environ["STAND_IN_LOG"]).open()  # noqa: SIM115
log.seek(0, os.SEEK_END)
clock_ms = 0.0
has_faulted = False
# The launches so far in this call. Equal kernels share a name, so that does not tell them apart.
position = 0
arrays = {}


def call(name, *arguments):
    if status := driver[name](*arguments):
        raise RuntimeError(f"{name} returned {status}")


def create(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


def array_at(address, entry):
    dtype = numpy.dtype(entry["element_type"].replace("i", "int").replace("f", "float"))
    shape = [DYNAMIC if isinstance(extent, str) else extent for extent in entry["shape"]]
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    assert address % 16 == 0
    return numpy.frombuffer(memory, dtype).reshape(shape)


def compute(name, defect):
    global has_faulted
    inputs = [arrays[key] for key in sorted(arrays) if key[0] in ("argument", "constant")]
    result = arrays["result", 0]
    count = result.size - (defect == "skips")
    result.flat[:count] = FUNCTIONS[name](*(x.astype("float32") for x in inputs)).flat[:count]
    match defect:
        case "errs":
            result.flat[5] += 0.01
        case "races" if clock_ms > 0.3:
            result.flat[5] = 0
        case "overruns":
            ctypes.memset(result.ctypes.data + result.nbytes, 0, 4)
        case "scribbles":
            inputs[0].flat[0] = 0
        case "faults":
            has_faulted = True
        case "crashes":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hangs":
            signal.pause()
    arrays.clear()


def read_calls():
    return [json.loads(line) for line in log.readlines()]


def is_launch_of(kernel, launch):
    sizes = zip(kernel["grid"], launch["grid"], strict=True)
    return all(isinstance(wanted, str) or wanted == size for wanted, size in sizes) and (
        [kernel[key] for key in ("name", "block", "dynamic_shared_bytes")]
        == [launch[key] for key in ("kernel", "block", "shared")]
    )


def finish(replayed=()):
    """Runs what was launched. A launch takes a microsecond for each thread of a block."""
    global clock_ms, position
    for launch in [*read_calls(), *replayed]:
        if "kernel" not in launch:
            continue
        kernel, last = next(
            (kernel, description["kernels"][-1])
            for description in DESCRIPTIONS
            for kernel in description["kernels"][position : position + 1]
            if is_launch_of(kernel, launch)
        )
        for address, entry in zip(launch["arguments"], kernel["arguments"], strict=True):
            if entry["shape"] is None:
                continue
            array = arrays.setdefault((entry["kind"], entry["index"]), array_at(address, entry))
            assert array.ctypes.data == address
        threads = math.prod(launch["block"])
        clock_ms += threads / 1000
        position = 0 if kernel is last else position + 1
        if kernel is last:
            compute(kernel["function"], DEFECTS.get(str(threads)))
    if has_faulted:
        raise RuntimeError("CUDA error: an illegal memory access was encountered\nSome advice.")


def start():
    """Makes the primary context current, as the CUDA runtime does on its first use."""
    call("cuInit", 0)
    call("cuCtxSetCurrent", create("cuDevicePrimaryCtxRetain", 0))
