"""Arithmetic in NumPy, with a bound on the error of each float.

The bound is 0 wherever any order of summation and any use of fused multiply-adds gives the same
number. Inputs are small dyadic numbers, so most elements must match exactly.
"""

import dataclasses
import itertools
import math

import numpy as np

np.seterr(all="ignore")

# Bits of precision, the largest number and the smallest normal one.
FLOATS = {
    "f16": (11, 65504.0, 2.0**-14),
    "bf16": (8, 3.38e38, 2.0**-126),
    "f32": (24, 3.4e38, 2.0**-126),
    "f64": (53, 1e300, 2.0**-1022),
}
INTEGERS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64}
DTYPES = {"f16": "f2", "bf16": "f4", "f32": "f4", "f64": "f8"}
DTYPES |= {"i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8"}


class Unfit(Exception):
    """The op that was drawn does not suit its operands."""


def require(condition):
    if not condition:
        raise Unfit


@dataclasses.dataclass(eq=False)
class Value:
    """An SSA value and its elements: a tensor, or a body's scalar at each point of the loops."""

    name: str
    type: str
    val: np.ndarray
    err: np.ndarray  # Infinite where nothing is known of the element.
    dynamic: tuple = ()

    @property
    def shape(self):
        return self.val.shape

    @property
    def rank(self):
        return self.val.ndim

    @property
    def exact(self):
        return not self.err.any()

    @property
    def mlir(self):
        extents = ("?" if d else n for n, d in zip(self.shape, self.dynamic, strict=True))
        return "tensor<" + "".join(f"{n}x" for n in extents) + self.type + ">"

    def moved(self, move):
        """The elements and their errors, rearranged alike."""
        return np.asarray(move(self.val)), np.asarray(move(self.err))


def wrap(x, type):
    x = np.asarray(x, np.int64)
    return x & 1 if type == "i1" else x.astype(DTYPES[type]).astype(np.int64)


def unsigned(x, type):
    return np.asarray(x).astype(np.uint64) & np.uint64(2 ** INTEGERS[type] - 1)


def nearest(x, type):
    x = np.asarray(x, np.float64)
    if type == "bf16":
        mantissa, exponent = np.frexp(x)
        x = np.ldexp(np.rint(mantissa * 256) / 256, exponent)
    return np.asarray(x).astype(DTYPES[type]).astype(np.float64)


def rounded(val, err, type, ulps=1):
    """Rounds to a float type. `ulps` above 1 is for a function that is never exact."""
    precision, largest, smallest = FLOATS[type]
    exact = (nearest(val, "f32" if type == "f64" else type) == val) & (err == 0) & (ulps == 1)
    exact &= (val == 0) | (abs(val) >= smallest)
    bound = np.where(exact, 0, err + ulps * 2.0 ** (1 - precision) * (abs(val) + err) + smallest)
    bound = np.where(abs(val) + bound <= largest, bound, np.inf)
    return nearest(val, type), np.where(np.isfinite(val), bound, np.where(err == 0, 0, np.inf))


def spread(function, *args):
    """A function's value, and how far it moves over the corners of its operands' errors."""
    val = np.asarray(function(*(a.val for a in args)), np.float64)
    err = np.zeros(val.shape)
    for signs in itertools.product(*([0] if a.exact else [-1, 1] for a in args)):
        corner = function(
            *(a.val + s * a.err if s else a.val for a, s in zip(args, signs, strict=True))
        )
        same = (corner == val) | (np.isnan(corner) & np.isnan(val))
        err = np.maximum(
            err, np.where(same, 0, np.nan_to_num(abs(corner - val), nan=np.inf, posinf=np.inf))
        )
    for a in args:
        err = np.where(np.isinf(a.err), np.inf, err)
    return val, err


def quantum(x):
    """The largest power of two that divides every finite element."""
    mantissa, exponent = np.frexp(x[np.isfinite(x) & (x != 0)])
    bits = np.ldexp(abs(mantissa), 53).astype(np.int64)
    return np.ldexp((bits & -bits).astype(np.float64), exponent - 53).min(initial=2.0**60)


def accumulate(total, factors, init, depth):
    """init + total(*factors), where `total` sums `depth` products, in any order."""
    if init.type in INTEGERS:
        return wrap(init.val + total(*(f.val for f in factors)), init.type), np.zeros(init.shape)
    precision, largest, smallest = FLOATS[init.type]

    def size(x):
        return np.where(np.isfinite(x.val), abs(x.val), 0.0)

    val = init.val + total(*(f.val.astype(np.float64) for f in factors))
    magnitude = size(init) + total(*map(size, factors))
    err = init.err + np.zeros(init.shape)
    for inexact in (i for i, f in enumerate(factors) if not f.exact):
        err = err + total(
            *(f.err if i == inexact else size(f) + f.err for i, f in enumerate(factors))
        )
    step = min(math.prod(quantum(f.val.astype(np.float64)) for f in factors), quantum(init.val))
    exact = (err == 0) & (magnitude <= step * 2.0**precision) & (step >= smallest)
    growth = np.expm1((depth + 2) * 2.0 ** (1 - precision))
    bound = np.where(exact, 0, err + growth * (magnitude + err) + depth * smallest)
    bound = np.where(magnitude + bound <= largest, bound, np.inf)
    certain = all(f.exact for f in factors) & np.isfinite(bound)
    return nearest(val, init.type), np.where(np.isfinite(val), bound, np.where(certain, 0, np.inf))


FLOAT_BINARY = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
}
FLOAT_UNARY = {"arith.negf": np.negative, "math.absf": np.abs, "math.floor": np.floor}
FLOAT_UNARY |= {
    "math.roundeven": np.rint,
    "math.exp": np.exp,
    "math.tanh": np.tanh,
    "math.sqrt": np.sqrt,
}
APPROXIMATE = {"arith.divf", "math.exp", "math.tanh", "math.sqrt"}
INTEGER_BINARY = {
    "arith.addi": np.add,
    "arith.subi": np.subtract,
    "arith.muli": np.multiply,
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
}
BITWISE = ["arith.andi", "arith.ori", "arith.xori"]
BY_CONSTANT = {
    "arith.shli": lambda x, c, type: x << c,
    "arith.shrsi": lambda x, c, type: x >> c,
    "arith.shrui": lambda x, c, type: unsigned(x, type) >> np.uint64(c),
    "arith.divsi": lambda x, c, type: (x - np.fmod(x, c)) // c,
    "arith.remsi": lambda x, c, type: np.fmod(x, c),
    "arith.floordivsi": lambda x, c, type: x // c,
    "arith.remui": lambda x, c, type: unsigned(x, type) % np.uint64(c),
}


def binary(op, a, b):
    if a.type in INTEGERS:
        val = wrap(INTEGER_BINARY[op](a.val, b.val), a.type)
        return val, np.zeros(val.shape)
    val, err = spread(FLOAT_BINARY[op], a, b)
    if op == "arith.divf":  # The sign of a zero is not tracked.
        err = np.where(abs(b.val) <= b.err, np.inf, err)
    return rounded(val, err, a.type, 8 if op in APPROXIMATE else 1)


def unary(op, x):
    require(x.exact or op not in ("math.floor", "math.roundeven"))
    val, err = spread(FLOAT_UNARY[op], x)
    return rounded(val, err, x.type, 8 if op in APPROXIMATE else 1)
