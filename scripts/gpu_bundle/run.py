#!/usr/bin/env python3
"""Checks the kernels in this folder against PyTorch, and times them beside cuBLAS.

Needs Python 3.10, PyTorch and NVIDIA's driver. The exit status is 1 if a kernel is wrong or does
not run, and 2 if nothing can be run.
"""

import argparse
import base64
import ctypes
import fnmatch
import importlib
import json
import math
import multiprocessing
import os
import statistics
import string
import sys
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

MANIFEST_VERSION = 1
RECORD_VERSION = 1
FOLDER = Path(__file__).resolve().parent
FLOATS = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
TYPES = FLOATS | {"i1": "bool", "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64"}
POISON = 0xFF  # A NaN in every float type.
MARGIN_BYTES = 4096
FLUSH_BYTES = 256 << 20  # More than a GPU's L2 cache.
START_SECONDS = 300

torch: Any = None  # Only a worker imports it.


def fail(message: str) -> NoReturn:
    print(f"run.py: error: {message}", file=sys.stderr)
    sys.exit(2)


class Driver:
    """The driver API, in the primary context, which is the one that PyTorch uses."""

    MAX_DYNAMIC_SHARED_SIZE_BYTES = 8

    def __init__(self, ordinal: int) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        pointer, integer, unsigned = ctypes.c_void_p, ctypes.c_int, ctypes.c_uint
        # cuda.h maps none of these to a symbol with a version.
        signatures: dict[str, list[Any]] = {
            "cuGetErrorName": [integer, pointer],
            "cuInit": [unsigned],
            "cuDeviceGet": [pointer, integer],
            "cuDevicePrimaryCtxRetain": [pointer, integer],
            "cuCtxSetCurrent": [pointer],
            "cuModuleLoadData": [pointer, ctypes.c_char_p],
            "cuModuleGetFunction": [pointer, pointer, ctypes.c_char_p],
            "cuFuncSetAttribute": [pointer, integer, integer],
            "cuLaunchKernel": [pointer, *[unsigned] * 7, pointer, pointer, pointer],
        }
        for name, types in signatures.items():
            getattr(self.library, name).argtypes = types
        device = integer()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(device), ordinal)
        self.call("cuCtxSetCurrent", self.create("cuDevicePrimaryCtxRetain", device))

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.library, name)(*arguments):
            text = ctypes.c_char_p()
            self.library.cuGetErrorName(status, ctypes.byref(text))
            raise RuntimeError(f"{name}: {text.value.decode() if text.value else status}")

    def create(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, ctypes.byref(handle), *arguments)
        return handle

    def bind(self, module: ctypes.c_void_p, kernel: Any, buffers: Any) -> Callable[[], None]:
        """A function that launches `kernel` on the current stream."""
        function = self.create("cuModuleGetFunction", module, kernel["name"].encode())
        if shared := kernel["dynamic_shared_bytes"]:
            self.call("cuFuncSetAttribute", function, self.MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
        tensors = [buffers[a["kind"]][a["index"]].tensor for a in kernel["arguments"]]
        # The array keeps the values alive, as it is given pointer objects and not addresses.
        parameters = (ctypes.POINTER(ctypes.c_uint64) * len(tensors))(
            *(ctypes.pointer(ctypes.c_uint64(tensor.data_ptr())) for tensor in tensors)
        )
        sizes = (*kernel["grid"], *kernel["block"], shared)
        stream = torch.cuda.current_stream().cuda_stream
        return lambda: self.call("cuLaunchKernel", function, *sizes, stream, parameters, None)


def choose_binaries(builds: Any, capability: int) -> list[tuple[Any, str]]:
    """The builds and files that can run on a GPU, best first. 86 stands for sm_86.

    A cubin runs on later chips of its major version, and PTX on all later ones. A chip's suffix
    limits both: `a` to that chip, and `f` to its major version.
    """
    choices = []
    for build in builds:
        chip = build["chip"]
        number = int(chip.removeprefix("sm_").rstrip("af"))
        if number == capability or (number < capability and not chip.endswith("a")):
            same_major = number // 10 == capability // 10
            if same_major:
                choices.append(((1, number), build, build["cubin"]))
            if same_major or not chip.endswith("f"):
                choices.append(((0, number), build, build["ptx"]))
    return [(build, file) for _, build, file in sorted(choices, key=lambda c: c[0], reverse=True)]


class Buffer:
    """A tensor between two margins, all poisoned, so that stray reads and writes show."""

    def __init__(self, description: Any) -> None:
        dtype = getattr(torch, TYPES[description["element_type"]])
        size = math.prod(description["shape"]) * torch.empty((), dtype=dtype).element_size()
        self.bytes = torch.full(
            (size + 2 * MARGIN_BYTES,), POISON, dtype=torch.uint8, device="cuda"
        )
        inner = self.bytes[MARGIN_BYTES:-MARGIN_BYTES]
        self.tensor = inner.view(dtype).reshape(description["shape"])
        if "base64" in description:
            data = bytearray(base64.b64decode(description["base64"]))
            inner.copy_(torch.frombuffer(data, dtype=torch.uint8))

    def is_overrun(self) -> bool:
        margins = self.bytes[:MARGIN_BYTES], self.bytes[-MARGIN_BYTES:]
        return any(bool((margin != POISON).any()) for margin in margins)


def bind_expression(expression: str, arguments: list[Any]) -> Callable[[], Any]:
    names = dict(zip(string.ascii_lowercase, arguments, strict=False))
    function: Callable[[], Any] = eval(f"lambda: ({expression})", {"torch": torch, **names})
    return function


def compare(actual: Any, expected: Any, tolerance: float) -> str | None:
    """Says how a result differs from its float64 reference, if it does."""
    if actual.shape != expected.shape:
        return f"has shape {list(actual.shape)}, but the reference has {list(expected.shape)}"
    rounding = torch.finfo(actual.dtype).eps
    actual, expected = actual.double().reshape(-1), expected.reshape(-1)
    typical = (expected * expected).mean().item() ** 0.5
    excess = (actual - expected).abs() - (tolerance + rounding) * expected.abs()
    # A NaN fails this comparison, and argmax takes it for the largest.
    count = int((~(excess <= tolerance * typical)).sum().item())
    if not count:
        return None
    worst = int(excess.argmax().item())
    return (
        f"differs in {count} of {actual.numel()} elements; element {worst} is "
        f"{actual[worst].item():.7g}, expected {expected[worst].item():.7g}"
    )


def find_mistakes(case: Any, inputs: list[Any], buffers: dict[str, list[Buffer]]) -> Iterator[str]:
    torch.cuda.synchronize()
    for kind, group in buffers.items():
        for index, buffer in enumerate(group):
            if buffer.is_overrun():
                yield f"wrote outside {kind} {index}"
            if kind == "argument" and not torch.equal(buffer.tensor, inputs[index]):
                yield f"wrote to argument {index}"
    expected = bind_expression(case["reference"], [tensor.double() for tensor in inputs])()
    references = expected if isinstance(expected, tuple) else (expected,)
    for index, (result, reference) in enumerate(zip(buffers["result"], references, strict=True)):
        if difference := compare(result.tensor, reference, case["tolerance"]):
            yield f"result {index} {difference}"


def median_ms(call: Callable[[], Any], options: argparse.Namespace) -> float:
    """Flushing the cache also keeps the GPU busy while Python enqueues the call."""
    flush = torch.empty((FLUSH_BYTES,), dtype=torch.uint8, device="cuda")
    pairs = []
    for _ in range(options.warmup + options.repeats):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        flush.zero_()
        start.record()
        call()
        end.record()
        pairs.append((start, end))
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in pairs[options.warmup :]))


def time_baseline(case: Any, inputs: list[Any], options: argparse.Namespace) -> dict[str, Any]:
    for expression in case["baselines"]:
        call = bind_expression(expression, inputs)
        try:
            call()
        except (TypeError, AttributeError, RuntimeError) as error:
            refusal = f"PyTorch refused {expression}: {error}"
        else:
            return {"baseline": expression, "baseline_ms": median_ms(call, options)}
    return {"message": refusal}


def measure(driver: Driver, case: Any, binaries: Any, options: argparse.Namespace) -> Any:
    # A driver refuses a cubin from a later toolkit than its own, but may still take the PTX.
    refusals = []
    for build, file in binaries:
        try:
            module = driver.create("cuModuleLoadData", (FOLDER / file).read_bytes())
            launches = json.loads((FOLDER / build["launches"]).read_text())
            break
        except RuntimeError as error:
            refusals.append(f"{Path(file).name}: {error}")
    else:
        raise RuntimeError("; ".join(refusals))
    # The driver compiles PTX anew, so what ptxas reported does not hold for it.
    outcome = {"binary": file, "kernels": build["kernels"] if file == build["cubin"] else []}
    if refusals:
        outcome["message"] = "fell back after " + "; ".join(refusals)

    kinds = ("argument", "result", "temporary", "constant")
    lists = ("arguments", "results", "temporaries", "constants")
    function = launches["functions"][0]
    buffers = {k: list(map(Buffer, function[key])) for k, key in zip(kinds, lists, strict=True)}
    torch.manual_seed(0)
    inputs = [buffer.tensor.normal_().clone() for buffer in buffers["argument"]]
    kernels = [driver.bind(module, kernel, buffers) for kernel in launches["kernels"]]

    def call() -> None:
        for launch in kernels:
            launch()

    call()
    if not (mistakes := list(find_mistakes(case, inputs, buffers))):
        ms = median_ms(call, options)
        mistakes = [f"when run again, {text}" for text in find_mistakes(case, inputs, buffers)]
    if mistakes:
        return outcome | {"status": "wrong", "message": "; ".join(mistakes)}
    return outcome | {"status": "ok", "ms": ms} | time_baseline(case, inputs, options)


def open_gpu() -> tuple[Driver, dict[str, Any]]:
    global torch
    # This turns TF32 off in cuBLAS and cuDNN, whatever PyTorch's settings are.
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    try:
        torch = importlib.import_module("torch")
    except ImportError as error:
        raise RuntimeError(f"{sys.executable} cannot import PyTorch ({error})") from None
    if not torch.version.cuda:
        raise RuntimeError(f"PyTorch {torch.__version__} was built without CUDA")
    if not torch.cuda.is_available():
        raise RuntimeError("PyTorch finds no NVIDIA GPU")
    torch.set_float32_matmul_precision("highest")
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    major, minor = torch.cuda.get_device_capability()
    return Driver(torch.cuda.current_device()), {
        "name": torch.cuda.get_device_name(),
        "capability": 10 * major + minor,
        "torch": str(torch.__version__),
        "cuda": torch.version.cuda,
    }


def serve(pipe: Connection, options: argparse.Namespace) -> None:
    """A worker: describes the GPU, and then measures what it is sent."""
    try:
        driver, gpu = open_gpu()
        pipe.send(gpu)
        while True:
            case, binaries = pipe.recv()
            pipe.send(measure(driver, case, binaries, options))
    except (KeyboardInterrupt, EOFError):
        pass
    except Exception as error:
        pipe.send({"status": "failed", "message": (str(error) or repr(error)).splitlines()[0]})


class Worker:
    """A fault spoils CUDA for the rest of a process, so kernels run in one that can be replaced."""

    def __init__(self, options: argparse.Namespace) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, options), daemon=True)
        self.process.start()
        theirs.close()
        self.gpu = self.receive(START_SECONDS)

    def receive(self, seconds: float) -> Any:
        try:
            if self.pipe.poll(seconds):
                return self.pipe.recv()
            message = f"no answer in {seconds:g} seconds"
        except (EOFError, ConnectionError):
            self.process.join()
            message = f"the process ended with status {self.process.exitcode}"
        return {"status": "failed", "message": message}

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def measure_all(cases: Any, options: argparse.Namespace) -> Iterator[Any]:
    """Yields the record as it grows, one variant at a time."""
    worker = Worker(options)
    if "status" in (gpu := worker.gpu):
        fail(f"{gpu['message']}; only --report works without PyTorch and a GPU")
    record: Any = {"version": RECORD_VERSION, "gpu": gpu, "cases": []}
    for case in cases:
        entry = {key: case[key] for key in ("name", "flops", "bytes_moved")}
        record["cases"].append(entry := entry | {"best": None, "variants": []})
        for variant in case["variants"]:
            if not (binaries := choose_binaries(variant["builds"], gpu["capability"])):
                chip = f"sm_{gpu['capability']}"
                found = ", ".join(build["chip"] for build in variant["builds"])
                fail(f"the GPU is {chip}, but the bundle is for {found}; make it with --chips")
            if not worker.process.is_alive():
                worker = Worker(options)
            if "status" not in (outcome := worker.gpu):
                worker.pipe.send((case, binaries))
                outcome = worker.receive(options.timeout)
            if outcome["status"] != "ok":
                worker.stop()
            entry["variants"].append({"flags": variant["flags"]} | outcome)
            times = {i: v["ms"] for i, v in enumerate(entry["variants"]) if v["status"] == "ok"}
            entry["best"] = min(times, key=times.__getitem__, default=None)
            yield record
    worker.stop()


def print_table(title: str, rows: list[list[Any]]) -> None:
    """Aligns all but the last column to the right."""
    print(f"\n{title}")
    widths = [max(len(str(row[i])) for row in rows) for i in range(len(rows[0]) - 1)]
    for row in rows:
        print("", *map(str.rjust, map(str, row), widths), row[-1], sep="  ")


def name_variant(variant: Any) -> str:
    return " ".join(flag.removeprefix("--set=") for flag in variant["flags"]) or "defaults"


def resources(kernels: Any) -> list[Any]:
    keys = ("registers", "shared_bytes", "spill_bytes")
    return [max((kernel[key] for kernel in kernels), default="-") for key in keys]


def print_results(case: Any) -> None:
    unit, work = ("GFLOP/s", case["flops"]) if case["flops"] else ("GB/s", case["bytes_moved"])
    rows = [["", "numbers", "ms", unit, "torch", "ratio", "regs", "shared", "spills", "variant"]]
    variants = case["variants"]
    for index, variant in enumerate(variants):
        ours, theirs = variant.get("ms"), variant.get("baseline_ms")
        rows.append(
            [
                "*" if index == case["best"] else "",
                variant["status"],
                f"{ours:.3f}" if ours else "-",
                *(f"{work / ms / 1e6:.0f}" if ms else "-" for ms in (ours, theirs)),
                f"{theirs / ours:.2f}" if ours and theirs else "-",
                *resources(variant.get("kernels", [])),
                name_variant(variant) + " (PTX)" * variant.get("binary", "").endswith(".ptx"),
            ]
        )
    baselines = sorted({variant["baseline"] for variant in variants if "baseline" in variant})
    print_table(", beside ".join([case["name"], *baselines]), rows)
    for variant in variants:
        if "message" in variant:
            print(f"  {name_variant(variant)}: {variant['message']}")
    if case["best"] is not None:
        print("  best:", " ".join(variants[case["best"]]["flags"]) or "the defaults", flush=True)


def print_report(case: Any) -> None:
    found = [(v, b, k) for v in case["variants"] for b in v["builds"] for k in b["kernels"]]
    opcodes: list[str] = next((list(k["inner_loop"]) for _, _, k in found if k["inner_loop"]), [])
    rows = [["chip", "kernel", "regs", "shared", "spills", *opcodes, "variant"]]
    for variant, build, kernel in sorted(found, key=lambda triple: str(triple[1]["chip"])):
        mix = [(kernel["inner_loop"] or {}).get(opcode, "-") for opcode in opcodes]
        place = [build["chip"], kernel["name"]]
        rows.append([*place, *resources([kernel]), *mix, name_variant(variant)])
    print_table(case["name"], rows)


def read_cases(pattern: str) -> Any:
    path = FOLDER / "manifest.json"
    try:
        manifest = json.loads(path.read_text())
    except (OSError, ValueError) as error:
        fail(f"cannot read {path}: {error}")
    if manifest.get("version") != MANIFEST_VERSION:
        fail(f"expected {path} to have version {MANIFEST_VERSION}, got {manifest.get('version')}")
    cases = [case for case in manifest["cases"] if fnmatch.fnmatchcase(case["name"], pattern)]
    if not cases:
        names = ", ".join(case["name"] for case in manifest["cases"])
        fail(f"no case matches '{pattern}'; the bundle has {names}")
    return cases


def save(record: Any, path: Path) -> None:
    partial = Path(f"{path}.partial")
    try:
        partial.write_text(json.dumps(record, indent=1) + "\n")
        partial.replace(path)
    except OSError as error:
        fail(f"cannot write {path}: {error.strerror}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", action="store_true", help="only show what the kernels use")
    parser.add_argument("--cases", default="*", metavar="GLOB", help="the names of those to run")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write a record")
    parser.add_argument("--warmup", type=int, default=10, help="default: %(default)s calls")
    parser.add_argument("--repeats", type=int, default=50, help="default: %(default)s calls")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each variant")
    options = parser.parse_args()
    if options.warmup < 0 or options.repeats < 1 or options.timeout <= 0:
        fail("expected --repeats and --timeout to be positive, and --warmup not to be negative")
    cases = read_cases(options.cases)
    if options.report:
        for case in cases:
            print_report(case)
        return 0

    for step, record in enumerate(measure_all(cases, options)):
        if not step:
            print("{name} (sm_{capability}), PyTorch {torch}, CUDA {cuda}".format(**record["gpu"]))
        if options.json:
            save(record, options.json)
        if len(record["cases"][-1]["variants"]) == len(cases[len(record["cases"]) - 1]["variants"]):
            print_results(record["cases"][-1])
    statuses = [variant["status"] for case in record["cases"] for variant in case["variants"]]
    print(f"\n{statuses.count('ok')} of {len(statuses)} variants are right.")
    return int(set(statuses) != {"ok"})


if __name__ == "__main__":
    sys.exit(main())
