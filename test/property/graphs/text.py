"""Pieces of MLIR's syntax."""

import math

import numpy as np
from graphs.numbers import DTYPES, INTEGERS


def literal(number, type):
    if type in INTEGERS:
        return ["false", "true"][int(number)] if type == "i1" else str(int(number))
    if math.isfinite(number):
        return f"{number:.10e}"
    bits = np.array(number, DTYPES[type])
    bits = int(bits.view(f"u{bits.itemsize}"))
    return f"0x{bits >> 16 if type == 'bf16' else bits:X}"


def listed(items):
    return ", ".join(map(str, items))


def typed(values):
    return listed(v.name for v in values) + " : " + listed(v.mlir for v in values)


def affine_map(loops, results):
    return f"affine_map<({listed(f'd{i}' for i in range(loops))}) -> ({listed(results)})>"


def dims(loops):
    return ["0" if i is None else f"d{i}" for i in loops]


def nested(array, type):
    """The elements of a `dense` attribute."""
    if not np.ndim(array):
        return literal(array, type)
    return f"[{listed(nested(row, type) for row in array)}]"


def types_of(values):
    return listed(v.mlir for v in values)


def indented(lines):
    return "".join(f"  {line}\n" for line in lines)
