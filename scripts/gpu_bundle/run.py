#!/usr/bin/env python3
"""Checks the kernels in this folder against PyTorch, and times them beside it.

Needs Python 3.10, PyTorch, NumPy and NVIDIA's driver. The exit status is 1 if a kernel is wrong or
does not run, and 2 if nothing can be run.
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
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

MANIFEST_VERSION = 1
RECORD_VERSION = 1
FOLDER = Path(__file__).resolve().parent
FLOATS = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
TYPES = FLOATS | {"i1": "bool", "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64"}
POISON = 0xFF  # A NaN in every float type.
MARGIN_BYTES = 4096
FLUSH_BYTES = 256 << 20  # More than a GPU's L2 cache.
START_SECONDS = 300
NOISE = 0.02  # A smaller gain changes no param.
# The ways to run a variant: as its launch description says, by a call of its library, and by the
# replay of such a call as a CUDA graph.
DESCRIPTION, LIBRARY, GRAPH = "description", "library", "graph"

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

    def __init__(self, description: Any, shape: Any = None, contents: bytes = b"") -> None:
        self.element = description["element_type"]
        shape = list(description["shape"] if shape is None else shape)
        dtype = getattr(torch, TYPES[self.element])
        size = math.prod(shape) * torch.empty((), dtype=dtype).element_size()
        self.bytes = torch.full(
            (size + 2 * MARGIN_BYTES,), POISON, dtype=torch.uint8, device="cuda"
        )
        self.inner = self.bytes[MARGIN_BYTES:-MARGIN_BYTES]
        self.tensor = self.inner.view(dtype).reshape(shape)
        if contents := contents or base64.b64decode(description.get("base64", "")):
            self.inner.copy_(torch.frombuffer(bytearray(contents), dtype=torch.uint8))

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
    rounding = torch.finfo(actual.dtype).eps if actual.is_floating_point() else 0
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


def compare_with_recording(result: Buffer, expected: Any, bound: Any) -> str | None:
    numpy = importlib.import_module("numpy")
    # A bool that was never written must differ from both values.
    exact = result.inner if result.element == "i1" else result.tensor
    actual = (exact.double() if result.element in FLOATS else exact).cpu().numpy().reshape(-1)
    expected, bound = (x.reshape(-1) for x in numpy.broadcast_arrays(expected, bound))
    is_right = actual == expected
    if result.element in FLOATS:
        with numpy.errstate(invalid="ignore"):
            is_right |= (abs(actual - expected) <= bound) | numpy.isinf(bound)
        is_right |= numpy.isnan(actual) & numpy.isnan(expected)
    if is_right.all():
        return None
    first = is_right.argmin()
    return (
        f"differs in {(~is_right).sum()} of {actual.size} elements; element {first} is "
        f"{actual[first]:.9g}, expected {expected[first]:.9g} +- {bound[first]:.3g}"
    )


class Problem:
    """The operands of a case on the GPU, and what the results should be."""

    def __init__(self, case: Any, function: Any) -> None:
        self.case, self.recording = case, None
        if "recording" in case:
            self.recording = importlib.import_module("numpy").load(FOLDER / case["recording"])
            arrays = [self.recording[f"arguments{i}"] for i in range(len(function["arguments"]))]
            pairs = zip(function["arguments"], arrays, strict=True)
            arguments = [Buffer(entry, array.shape, array.tobytes()) for entry, array in pairs]
            self.expected = [self.recording[f"results{i}"] for i in range(len(function["results"]))]
        else:
            torch.manual_seed(0)
            arguments = [self.draw(i, entry) for i, entry in enumerate(function["arguments"])]
            expected = bind_expression(case["reference"], [b.tensor.double() for b in arguments])()
            self.expected = list(expected) if isinstance(expected, tuple) else [expected]
        self.inputs = [buffer.tensor for buffer in arguments]
        self.copies = [buffer.inner.clone() for buffer in arguments]
        results = [
            Buffer(entry, reference.shape if str in map(type, entry["shape"]) else None)
            for entry, reference in zip(function["results"], self.expected, strict=True)
        ]
        self.buffers = {"argument": arguments, "result": results}

    def draw(self, index: int, entry: Any) -> Buffer:
        shapes, deviations = self.case.get("shapes"), self.case.get("deviations")
        buffer = Buffer(entry, shapes[index] if shapes else None)
        if buffer.element in FLOATS:
            buffer.tensor.normal_(0, deviations[index] if deviations else 1)
        else:
            buffer.tensor.random_(*((0, 2) if buffer.element == "i1" else (-128, 128)))
        return buffer

    def find_mistakes(self) -> Iterator[str]:
        torch.cuda.synchronize()
        for kind, group in self.buffers.items():
            for index, buffer in enumerate(group):
                if buffer.is_overrun():
                    yield f"wrote outside {kind} {index}"
                if kind == "argument" and not torch.equal(buffer.inner, self.copies[index]):
                    yield f"wrote to argument {index}"
        for index, result in enumerate(self.buffers["result"]):
            expected = self.expected[index]
            if self.recording is None:
                text = compare(result.tensor, expected, self.case["tolerance"])
            else:
                text = compare_with_recording(result, expected, self.recording[f"bounds{index}"])
            if text:
                yield f"result {index} {text}"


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
    allows_tf32 = "--set=tf32=1" in case.get("flags", ())
    torch.set_float32_matmul_precision("high" if allows_tf32 else "highest")
    torch.backends.cudnn.allow_tf32 = allows_tf32
    for expression in case["baselines"]:
        call = bind_expression(expression, inputs)
        try:
            call()
        except (TypeError, AttributeError, RuntimeError) as error:
            refusal = f"PyTorch refused {expression}: {error}"
        else:
            return {"baseline": expression, "baseline_ms": median_ms(call, options)}
    return {"message": refusal}


class Task(NamedTuple):
    case: Any
    binaries: list[tuple[Any, str]]
    way: str
    is_timed: bool = False


Prepared = tuple[dict[str, Any], Problem, Callable[[], Any]]


def prepare_launches(driver: Driver, task: Task) -> Prepared:
    # A driver refuses a cubin from a later toolkit than its own, but may still take the PTX.
    refusals = []
    for build, file in task.binaries:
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

    function = launches["functions"][0]
    problem = Problem(task.case, function)
    for kind, key in (("temporary", "temporaries"), ("constant", "constants")):
        problem.buffers[kind] = list(map(Buffer, function[key]))
    kernels = [driver.bind(module, kernel, problem.buffers) for kernel in launches["kernels"]]
    return outcome, problem, lambda: [launch() for launch in kernels]


def prepare_library(task: Task) -> Prepared:
    build, file = task.binaries[0]
    function = importlib.import_module("graft").load(FOLDER / build["library"])
    launches = json.loads((FOLDER / build["launches"]).read_text())
    problem = Problem(task.case, launches["functions"][0])
    results = [buffer.tensor for buffer in problem.buffers["result"]]
    kernels = build["kernels"] if file == build["cubin"] else []
    outcome = {"binary": build["library"], "kernels": kernels}
    if task.way == LIBRARY:
        return outcome, problem, lambda: function(*problem.inputs, out=results)
    # The first call loads the kernels, which a capture does not allow.
    function(*problem.inputs, out=results)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        function(*problem.inputs, out=results)
    for buffer in problem.buffers["result"]:
        buffer.inner.fill_(POISON)
    return outcome, problem, graph.replay


def measure(driver: Driver, task: Task, options: argparse.Namespace) -> Any:
    is_described = task.way == DESCRIPTION
    outcome, problem, call = (
        prepare_launches(driver, task) if is_described else prepare_library(task)
    )
    if task.is_timed:
        ms = median_ms(call, options)
    else:
        call()
    if mistakes := "; ".join(problem.find_mistakes()):
        return outcome | {
            "status": "wrong",
            "message": "when run again, " * task.is_timed + mistakes,
        }
    if task.is_timed:
        outcome |= {"ms": ms} | time_baseline(task.case, problem.inputs, options)
    return outcome | {"status": "ok"}


def open_gpu() -> tuple[Driver, dict[str, Any]]:
    global torch
    # These would turn TF32 on or off, whatever PyTorch's settings are.
    for name in ("NVIDIA_TF32_OVERRIDE", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE"):
        os.environ.pop(name, None)
    os.environ["GRAFT_CUDA_VERBOSE"] = "1"
    try:
        torch = importlib.import_module("torch")
    except ImportError as error:
        raise RuntimeError(f"{sys.executable} cannot import PyTorch ({error})") from None
    if not torch.version.cuda:
        raise RuntimeError(f"PyTorch {torch.__version__} was built without CUDA")
    if not torch.cuda.is_available():
        raise RuntimeError("PyTorch finds no NVIDIA GPU")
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
            pipe.send(measure(driver, pipe.recv(), options))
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


def check_libraries_load(cases: Any) -> str | None:
    """Says why this machine cannot load the bundle's libraries, if it cannot."""
    builds = (b for case in cases for variant in case["variants"] for b in variant["builds"])
    try:
        if path := next((build["library"] for build in builds if "library" in build), None):
            importlib.import_module("graft").load(FOLDER / path)
    except Exception as error:
        return str(error)
    return None


def plan(cases: Any, record: Any) -> list[tuple[Task, Any]]:
    """Adds the cases to the record. Gives each check with its entry there, the defaults first."""
    capability = record["gpu"]["capability"]
    first: list[tuple[Task, Any]] = []
    rest: list[tuple[Task, Any]] = []
    for case in cases:
        entry = {key: case[key] for key in ("name", "flops", "bytes_moved")}
        record["cases"].append(entry := entry | {"best": None, "variants": [], "checks": []})
        for variant in case["variants"]:
            if not (binaries := choose_binaries(variant["builds"], capability)):
                continue
            build = binaries[0][0]
            is_plain = not entry["variants"] or list(get_params(variant)) == ["chip"]
            ways = [LIBRARY if build.get("needs_library") else DESCRIPTION]
            if "library" in build and "recording" not in case and is_plain:
                ways += [way for way in (LIBRARY, GRAPH) if way not in ways]
            for way in ways:
                own = {"flags": variant["flags"], "way": way, "status": "skipped"}
                entry["variants" if way == ways[0] else "checks"].append(own)
                is_first = way == ways[0] and is_plain
                (first if is_first else rest).append((Task(case, binaries, way), own))
    if not first and not rest:
        chips = {b["chip"]: 0 for case in cases for v in case["variants"] for b in v["builds"]}
        found = ", ".join(chips)
        fail(f"the GPU is sm_{capability}, but the bundle is for {found}; make it with --chips")
    return first + rest


def measure_all(cases: Any, options: argparse.Namespace) -> Any:
    """Checks every variant, and then times the right ones, for as long as it may."""
    deadline = time.monotonic() + 60 * options.minutes
    worker = Worker(options)
    if "status" in (gpu := worker.gpu):
        fail(f"{gpu['message']}; only --report works without PyTorch and a GPU")
    record: Any = {"version": RECORD_VERSION, "gpu": gpu, "cases": []}
    checks, refusal = plan(cases, record), check_libraries_load(cases)
    print("{name} (sm_{capability}), PyTorch {torch}, CUDA {cuda}".format(**gpu), flush=True)
    variants = {
        id(v)
        for case in record["cases"]
        if case["flops"] or case["bytes_moved"]
        for v in case["variants"]
    }
    timings = [(task._replace(is_timed=True), own) for task, own in checks if id(own) in variants]
    for task, own in checks + timings:
        if task.is_timed and own["status"] != "ok":
            continue
        if task.way != DESCRIPTION and refusal:
            own["message"] = refusal
            continue
        if not worker.process.is_alive() and time.monotonic() < deadline:
            worker = Worker(options)
        if time.monotonic() >= deadline:
            own["message"] = f"not {'timed' if task.is_timed else 'run'} within --minutes"
            continue
        if "status" not in (outcome := worker.gpu):
            worker.pipe.send(task)
            outcome = worker.receive(options.timeout)
        own |= outcome
        if own["status"] != "ok":
            worker.stop()
            print(f"{task.case['name']}, {name_variant(own)}: {own['status']}", flush=True)
        save(record, options)
    worker.stop()
    return record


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


def print_messages(case: Any) -> None:
    for variant in case["variants"]:
        if "message" in variant:
            print(f"  {name_variant(variant)}: {variant['message']}")
    for check in case["checks"]:
        reason = f": {check['message']}" if "message" in check else ""
        print(f"  {name_variant(check)}, as a {check['way']}: {check['status']}{reason}")


def print_results(case: Any) -> None:
    if not (case["flops"] or case["bytes_moved"]):
        print(f"\n{case['name']}:", *(variant["status"] for variant in case["variants"]))
        return print_messages(case)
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
    print_messages(case)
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


def get_params(variant: Any) -> dict[str, str]:
    return dict(flag.removeprefix("--set=").split("=", 1) for flag in variant["flags"])


def choose_params(cases: Any) -> dict[str, str]:
    """The params of the variants that beat the defaults, by the geometric mean over their cases.

    A variant that was wrong in any case is out. One that is better goes first, and keeps out the
    others that set any of its params. One for a chip of its own is held against that chip's
    defaults, and only if those win.
    """
    gains: dict[tuple[tuple[str, str], ...], list[float]] = {}
    for case in cases:
        entries = [(tuple(get_params(v).items()), v) for v in case["variants"] + case["checks"]]
        times = {params: variant["ms"] for params, variant in entries if "ms" in variant}
        for params, variant in entries:
            chip = tuple(pair for pair in params if pair[0] == "chip")
            base = () if params == chip else chip
            if variant["status"] in ("wrong", "failed"):
                gains.setdefault(params, []).append(-math.inf)
            elif "ms" in variant and base in times:
                gains.setdefault(params, []).append(math.log(times[base] / variant["ms"]))
    means = {params: sum(logs) / len(logs) for params, logs in gains.items()}
    chosen: dict[str, str] = {}
    for params in sorted(means, key=lambda p: ([k for k, _ in p] != ["chip"], -means[p])):
        new = {key: value for key, value in params if key != "chip" or len(params) == 1}
        fits = all(key in new or chosen.get(key) == value for key, value in params)
        if means[params] > NOISE and fits and not new.keys() & chosen.keys():
            chosen |= new
    return chosen


def format_config(record: Any) -> str:
    params = {"chip": f"sm_{record['gpu']['capability']}"} | choose_params(record["cases"])
    description = json.dumps(f"The params that were fastest on {record['gpu']['name']}.")
    lines = ["version: 1", f"description: {description}", "extends: cuda", "params:"]
    return "\n".join([*lines, *(f"  {key}: {value}" for key, value in params.items()), ""])


def save(record: Any, options: argparse.Namespace) -> None:
    for case in record["cases"]:
        variants = enumerate(case["variants"])
        times = {i: v["ms"] for i, v in variants if v["status"] == "ok" and "ms" in v}
        case["best"] = min(times, key=times.__getitem__, default=None)
    texts = json.dumps(record, indent=1) + "\n", format_config(record)
    for path, text in zip((options.json, options.config), texts, strict=True):
        try:
            if path:
                Path(f"{path}.partial").write_text(text)
                Path(f"{path}.partial").replace(path)
        except OSError as error:
            fail(f"cannot write {path}: {error.strerror}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", action="store_true", help="only show what the kernels use")
    parser.add_argument("--cases", default="*", metavar="GLOB", help="the names of those to run")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write a record")
    parser.add_argument(
        "--config",
        type=Path,
        default="fastest.yaml",
        metavar="FILE",
        help="for the fastest params; default: %(default)s",
    )
    parser.add_argument("--minutes", type=float, default=9, help="start nothing after this long")
    parser.add_argument("--warmup", type=int, default=10, help="default: %(default)s calls")
    parser.add_argument("--repeats", type=int, default=50, help="default: %(default)s calls")
    parser.add_argument("--timeout", type=float, default=45, help="seconds for each variant")
    options = parser.parse_args()
    if options.warmup < 0 or options.repeats < 1 or min(options.timeout, options.minutes) <= 0:
        fail("expected --repeats, --timeout and --minutes to be positive, and --warmup at least 0")
    cases = read_cases(options.cases)
    if options.report:
        for case in cases:
            print_report(case)
        return 0

    record = measure_all(cases, options)
    save(record, options)
    for case in record["cases"]:
        print_results(case)
    variants, checks = (
        [v["status"] for c in record["cases"] for v in c[key]] for key in ("variants", "checks")
    )
    print(f"\n{variants.count('ok')} of {len(variants)} variants are right.")
    print(f"{checks.count('ok')} of {len(checks)} further runs of libraries and graphs are right.")
    print(f"The fastest params are in {options.config}.")
    return int({*variants, *checks} != {"ok"})


if __name__ == "__main__":
    sys.exit(main())
