"""Checks or times one variant on the GPU."""

import argparse
import importlib
import json
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch  # type: ignore[import]

from .driver import Driver
from .manifest import DESCRIPTION, FOLDER, LIBRARY, Task
from .problem import POISON, Buffer, Problem, bind_expression

FLUSH_BYTES = 256 << 20  # More than a GPU's L2 cache.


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
