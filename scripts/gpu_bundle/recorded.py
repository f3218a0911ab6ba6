"""Cases whose numbers come from NumPy, with a bound on the error of each element."""

import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np
from case import RecordedCase
from payloads import Function

# The operands are any finite f32, or are within a limit. The units in the last place are CUDA's.
_MATH: list[tuple[str, Any, int, float | None]] = [
    ("math.sqrt %a", np.sqrt, 0, None),
    ("arith.divf %a, %b", np.divide, 0, None),
    ("arith.mulf %a, %b", np.multiply, 0, None),
    ("math.log %a", np.log, 1, None),
    ("math.sin %a", np.sin, 2, None),
    ("math.exp %a", np.exp, 2, 80),
    ("math.tanh %a", np.tanh, 2, 10),
]


def math_functions(count: int = 2048) -> RecordedCase:
    """Shows an approximate instruction, and one that flushes subnormals."""
    random, function = np.random.default_rng(0), Function("math_functions")
    arguments: list[Any] = []
    values, results, bounds = [], [], []
    for op, compute, ulps, limit in _MATH:
        size = (compute.nin, count)
        operands: Any = random.integers(1, 0x7F80_0000, size, np.int32).view(np.float32)
        if limit:
            operands = random.uniform(-limit, limit, size).astype(np.float32)
        arguments.extend(operands)
        inputs = [function.take("f32", count) for _ in operands]
        values.append(
            function.map(f"{', '.join('i' * len(inputs))} -> i", inputs, f"%r = {op} : f32")
        )
        with np.errstate(all="ignore"):
            results.append(compute(*operands.astype(np.float64)).astype(np.float32))
            bounds.append(ulps * np.nan_to_num(np.spacing(abs(results[-1]))))
    return RecordedCase("math_f32", function.finish(*values), arguments, results, bounds)


def shared_memory() -> RecordedCase:
    """Shows dynamic shared memory that overlaps the static kind."""
    space = "#gpu.address_space<workgroup>"
    payload = f"""!shared = memref<256xi32, {space}>
func.func @shared_memory(%in: memref<256xi32>) -> memref<256xi32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = arith.constant 255 : index
  %threads = arith.constant 256 : index
  %size = arith.constant 65536 : i32
  %out = memref.alloc() : memref<256xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%x, %y, %z) in (%nx = %threads, %ny = %c1, %nz = %c1)
      dynamic_shared_memory_size %size workgroup(%static : !shared) {{
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, {space}>
    %dynamic = memref.view %bytes[%c0][] : memref<?xi8, {space}> to !shared
    %own = memref.load %in[%x] : memref<256xi32>
    %square = arith.muli %own, %own : i32
    memref.store %own, %static[%x] : !shared
    memref.store %square, %dynamic[%x] : !shared
    gpu.barrier
    %mirror = arith.subi %last, %x : index
    %first = memref.load %static[%mirror] : !shared
    %second = memref.load %dynamic[%mirror] : !shared
    %sum = arith.addi %first, %second : i32
    memref.store %sum, %out[%x] : memref<256xi32>
    gpu.terminator
  }}
  return %out : memref<256xi32>
}}"""
    x = np.arange(256, dtype=np.int32)
    return RecordedCase("shared_memory", payload, [x], [(x + x * x)[::-1]], [0])


def random_graph(seed: int) -> RecordedCase:
    """One of test/property/run_graphs.py, with its control flow, state and dynamic shapes."""
    if (folder := str(Path(__file__).resolve().parents[2] / "test/property")) not in sys.path:
        sys.path.append(folder)
    graph = importlib.import_module("graphs.graph").Graph(seed)
    program = importlib.import_module("graphs.program").Program(graph, graph.results)
    return RecordedCase(
        f"graph_{seed}",
        program.text(),
        program.get_inputs(),
        [result.val for result in program.results],
        [result.err for result in program.results],
    )
