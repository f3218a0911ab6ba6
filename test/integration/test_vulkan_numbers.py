"""The arith and math ops on a Vulkan device, against NumPy and Python's integers."""

import itertools
import math
import re
import unittest

import numpy as np
from harness import FolderTest, output_of

FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
# The most that a math function may be off, in units in the last place.
ULPS = 8


def floats(element):
    """Each edge of a domain, and numbers of every size, with both signs."""
    info, random = np.finfo(FLOATS[element]), np.random.default_rng(1)
    edges = [0, 0.5, 1, 1.5, 2, 2.5, 3, 1000, np.inf, np.nan, info.max, info.tiny, 1 - info.epsneg]
    edges = np.array(edges + [math.pi, math.pi / 2, 88.5, 709.5], FLOATS[element])
    sizes = np.concatenate(
        [
            2 ** random.uniform(info.minexp, info.maxexp - 1, 300),
            2 ** random.uniform(-4, 5, 700),
        ]
    ).astype(FLOATS[element])
    return np.concatenate([edges, -edges]), np.concatenate([sizes, -sizes])


def pairs(edges, others):
    a, b = (
        np.array(side, edges.dtype) for side in zip(*itertools.product(edges, edges), strict=True)
    )
    shuffled = np.random.default_rng(2).permutation(others)
    return np.concatenate([a, others]), np.concatenate([b, shuffled])


def zero_aware(function, choose):
    """Orders -0 before 0."""
    return lambda a, b: np.where(
        (a == 0) & (b == 0), np.where(np.signbit(a), *choose(a, b)), function(a, b)
    )


def through_python(function):
    return lambda a: np.array([function(float(x)) for x in a])


APPROXIMATE = {
    **{
        name: getattr(np, name)
        for name in ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "sqrt"]
    },
    **{name: getattr(np, name) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "erf": through_python(math.erf),
    "erfc": through_python(math.erfc),
}
EXACT = {
    "math.floor %a": lambda a, b: np.floor(a),
    "math.ceil %a": lambda a, b: np.ceil(a),
    "math.trunc %a": lambda a, b: np.trunc(a),
    "math.roundeven %a": lambda a, b: np.rint(a),
    "math.round %a": lambda a, b: np.copysign(np.trunc(abs(a)) + (abs(a) % 1 >= 0.5), a),
    "math.absf %a": lambda a, b: abs(a),
    "math.copysign %a, %b": np.copysign,
    "arith.negf %a": lambda a, b: -a,
    "arith.addf %a, %b": np.add,
    "arith.mulf %a, %b": np.multiply,
    "arith.divf %a, %b": np.divide,
    "arith.remf %a, %b": np.fmod,
    "arith.minimumf %a, %b": zero_aware(np.minimum, lambda a, b: (a, b)),
    "arith.maximumf %a, %b": zero_aware(np.maximum, lambda a, b: (b, a)),
    "arith.minnumf %a, %b": zero_aware(np.fmin, lambda a, b: (a, b)),
    "arith.maxnumf %a, %b": zero_aware(np.fmax, lambda a, b: (b, a)),
}
ORDERS = {
    "eq": np.equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "ne": np.not_equal,
}


def integer_ops(bits):
    """Each takes signed integers, and gives None where the op is undefined."""

    def u(x):
        return x % 2**bits

    def quotient(function):
        return (
            lambda a, b: None if b == 0 or (b == -1 and a == -(2 ** (bits - 1))) else function(a, b)
        )

    def to_zero(a, b):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    def shift(function):
        return lambda a, b: function(a, b) if 0 <= b < bits else None

    def power(a, b):
        return pow(a, b, 2**bits) if b >= 0 else None if a == 0 else a ** (b % 2) * (abs(a) == 1)

    return {
        "%r = arith.subi %a, %b": lambda a, b: a - b,
        "%r = arith.muli %a, %b": lambda a, b: a * b,
        "%r = arith.divsi %a, %b": quotient(to_zero),
        "%r = arith.remsi %a, %b": quotient(lambda a, b: a - to_zero(a, b) * b),
        "%r = arith.floordivsi %a, %b": quotient(lambda a, b: a // b),
        "%r = arith.ceildivsi %a, %b": quotient(lambda a, b: -(-a // b)),
        "%r = arith.divui %a, %b": quotient(lambda a, b: u(a) // u(b)),
        "%r = arith.remui %a, %b": quotient(lambda a, b: u(a) % u(b)),
        "%r = arith.ceildivui %a, %b": quotient(lambda a, b: -(-u(a) // u(b))),
        "%r = arith.shli %a, %b": shift(lambda a, b: a << b),
        "%r = arith.shrsi %a, %b": shift(lambda a, b: a >> b),
        "%r = arith.shrui %a, %b": shift(lambda a, b: u(a) >> b),
        "%r = arith.minsi %a, %b": min,
        "%r = arith.maxui %a, %b": lambda a, b: max(u(a), u(b)),
        "%low, %r = arith.mulsi_extended %a, %b": lambda a, b: a * b >> bits,
        "%low, %r = arith.mului_extended %a, %b": lambda a, b: u(a) * u(b) >> bits,
        "%r = math.absi %a": lambda a, b: abs(a),
        "%r = math.ipowi %a, %b": power,
        "%r = math.ctlz %a": lambda a, b: bits - u(a).bit_length(),
        "%r = math.cttz %a": lambda a, b: (a & -a).bit_length() - 1 if a else bits,
        "%r = math.ctpop %a": lambda a, b: u(a).bit_count(),
    }


class NumbersTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.enterContext(np.errstate(all="ignore"))

    def compute(self, element, a, b, bodies):
        """For each (ops that make %r of %a and %b, type of %r), its result on the device."""
        source, results = f"tensor<{len(a)}x{element}>", []
        text = ""
        for i, (body, result) in enumerate(bodies):
            results.append(f"tensor<{len(a)}x{result}>")
            text += f"""%e{i} = tensor.empty() : {results[-1]}
              %r{i} = linalg.map ins(%x, %y : {source}, {source}) outs(%e{i} : {results[-1]})
                (%a: {element}, %b: {element}, %out: {result}) {{
                  {body} linalg.yield %r : {result}
                }}
            """
        names = ", ".join(f"%r{i}" for i in range(len(bodies)))
        payload = self.write(
            "p.mlir",
            f"""func.func @f(%x: {source}, %y: {source}) -> ({", ".join(results)}) {{
              {text} return {names} : {", ".join(results)} }}""",
        )
        np.save(self.folder / "a.npy", a)
        np.save(self.folder / "b.npy", b)
        outputs = [self.folder / f"{i}.npy" for i in range(len(bodies))]
        output_of("graft-opt", payload, "--config=vulkan", "-o", "k.spv", cwd=self.folder)
        output_of("spirv-val", "--target-env", "vulkan1.1", "k.spv", cwd=self.folder)
        flags = ["--input=a.npy", "--input=b.npy", *(f"--output={path}" for path in outputs)]
        output_of("graft-run", payload, "--config=vulkan", *flags, cwd=self.folder)
        return [np.load(path) for path in outputs]

    def assert_near(self, got, wanted, operands, ulps=0):
        """A device may take subnormal f32 and f64 as zeros."""
        rounded = wanted.astype(got.dtype)
        right = (got == rounded) & (np.signbit(got) == np.signbit(rounded))
        right |= np.isnan(got) & np.isnan(rounded)
        right |= (rounded != 0) & (abs(got - wanted) <= ulps * np.spacing(abs(rounded)))
        if got.dtype != np.float16:
            tiny = np.finfo(got.dtype).tiny
            right |= (wanted != 0) & (abs(wanted) < tiny) & (abs(got) <= tiny)
        wrong = [(*(x[i] for x in operands), got[i], wanted[i]) for i in np.flatnonzero(~right)]
        self.assertFalse(wrong[:5], f"{len(wrong)} are wrong")

    def test_functions_agree_with_libm(self):
        for element in ("f32", "f64"):
            a, b = pairs(*floats(element))
            wide = a.astype(np.longdouble), b.astype(np.longdouble)
            cases = {f"{name} %a": function(wide[0]) for name, function in APPROXIMATE.items()}
            cases |= {"powf %a, %b": np.power(*wide), "atan2 %a, %b": np.arctan2(*wide)}
            bodies = [(f"%r = math.{op} : {element}", element) for op in cases]
            for (op, wanted), got in zip(
                cases.items(), self.compute(element, a, b, bodies), strict=True
            ):
                with self.subTest(op=op, element=element):
                    self.assert_near(got, wanted, (a, b), ULPS)

    def test_whole_powers_and_logarithms_are_exact(self):
        a, b = np.float32([3, -3, 10, 7, 2, 1000]), np.float32([2, 3, 6, 8, -20, 1])
        ops = ["powf %a, %b", "log10 %a", "log2 %a"]
        got = self.compute("f32", a, b, [(f"%r = math.{op} : f32", "f32") for op in ops])
        self.assertEqual(got[0].tolist(), [9, -27, 10**6, 7**8, 2**-20, 1000])
        self.assertEqual((got[1][2], got[1][5], got[2][4]), (1, 3, 1))

    def test_exact_float_ops(self):
        for element in FLOATS:
            a, b = pairs(*floats(element))
            bodies = [(f"%r = {op} : {element}", element) for op in EXACT]
            for op, got in zip(EXACT, self.compute(element, a, b, bodies), strict=True):
                with self.subTest(op=op, element=element):
                    self.assert_near(got, EXACT[op](a, b), (a, b))

    def test_comparisons_of_floats(self):
        a, b = pairs(*floats("f32"))
        unordered = np.isnan(a) | np.isnan(b)
        cases = {f"o{name}": order(a, b) & ~unordered for name, order in ORDERS.items()}
        cases |= {f"u{name}": order(a, b) | unordered for name, order in ORDERS.items()}
        cases |= {"uno": unordered, "ord": ~unordered}
        bodies = [(f"%r = arith.cmpf {name}, %a, %b : f32", "i1") for name in cases]
        for (name, wanted), got in zip(
            cases.items(), self.compute("f32", a, b, bodies), strict=True
        ):
            np.testing.assert_array_equal(got, wanted, name)

    def test_integer_ops(self):
        for bits in (8, 32, 64):
            top, element = 2 ** (bits - 1), f"i{bits}"
            edges = np.array([0, 1, -1, 2, -2, 3, 7, -7, bits - 1, top - 1, -top], f"int{bits}")
            others = np.random.default_rng(3).integers(-top, top, 100, edges.dtype)
            a, b = pairs(edges, others)
            ops = integer_ops(bits)
            bodies = [(f"{op} : {element}", element) for op in ops]
            for op, results in zip(ops, self.compute(element, a, b, bodies), strict=True):
                for x, y, got in zip(a.tolist(), b.tolist(), results.tolist(), strict=True):
                    if (wanted := ops[op](x, y)) is not None:
                        self.assertEqual(got % 2**bits, wanted % 2**bits, (op, element, x, y))

    def test_narrow_floats_round_to_nearest_even(self):
        halves = np.arange(2**16, dtype=np.uint16).view(np.float16)[::7]
        ties = halves.astype(np.float64) + np.spacing(halves).astype(np.float64) / 2
        a = np.concatenate([ties, ties * (1 + 2**-40), ties * (1 - 2**-40), [65520, 1e300]])
        brain = """%s = arith.truncf %a : f64 to f32 %h = arith.truncf %s : f32 to bf16
                   %r = arith.bitcast %h : bf16 to i16"""
        got = self.compute(
            "f64", a, a, [("%r = arith.truncf %a : f64 to f16", "f16"), (brain, "i16")]
        )
        self.assert_near(got[0], a.astype(np.float16), (a,))
        fraction, exponent = np.frexp(a.astype(np.float32))
        wanted = np.ldexp(np.rint(fraction * 256) / 256, exponent)
        self.assert_near((got[1].astype(np.int32) << 16).view(np.float32), wanted, (a,))

    def test_narrow_floats_keep_every_bit_pattern(self):
        """Signs and payloads of NaNs too. The select keeps the casts from cancelling."""
        for element in ("f16", "bf16", "f8E5M2", "f8E4M3", "f8E4M3FN", "f8E3M4"):
            bits = 8 if element.startswith("f8") else 16
            a, sign = np.arange(2**bits).astype(f"int{bits}"), -(2 ** (bits - 1))
            cases = {
                "arith.select %differ, %f, %g": a,
                "arith.negf %f": a ^ sign,
                "math.absf %f": a & ~sign,
                "math.copysign %f, %g": a & ~sign | ~a & sign,
            }
            body = """%f = arith.bitcast %a : i{0} to {1} %g = arith.bitcast %b : i{0} to {1}
              %differ = arith.cmpi ne, %a, %b : i{0}
              %h = {2} : {1} %r = arith.bitcast %h : {1} to i{0}"""
            bodies = [(body.format(bits, element, op), f"i{bits}") for op in cases]
            for op, got in zip(cases, self.compute(f"i{bits}", a, ~a, bodies), strict=True):
                np.testing.assert_array_equal(got, cases[op], f"{op} : {element}")

    def test_rounding_keeps_a_nan_and_its_sign(self):
        a = np.uint32([0x7FC00000, 0xFFC00000, 0xFFFFFFFF, 0x7F800001]).view(np.float32)
        cases = {
            "f16": [0x7E00, 0xFE00, 0xFFFF, 0x7E00],
            "bf16": [0x7FC0, 0xFFC0, 0xFFFF, 0x7FC0],
            "f8E5M2": [0x7E, 0xFE, 0xFF, 0x7E],
            "f8E4M3FN": [0x7F, 0xFF, 0xFF, 0x7F],
        }
        body = """%h = arith.truncf %a : f32 to {0} %i = arith.bitcast %h : {0} to {1}
                  %r = arith.extui %i : {1} to i32"""
        bodies = [(body.format(to, "i8" if "f8" in to else "i16"), "i32") for to in cases]
        for to, got in zip(cases, self.compute("f32", a, a, bodies), strict=True):
            self.assertEqual(got.tolist(), cases[to], to)

    def test_index_ops(self):
        a, b = pairs(np.int64([1, 2, 3, 7, -7, 63, 2**40, -(2**62)]), np.int64([5]))
        binary = {
            re.sub(r"arith\.(\w+)i ", r"index.\1 ", op): function
            for op, function in integer_ops(64).items()
            if op.startswith("%r = arith.")
        }
        binary["%c = index.cmp ult(%a, %b) %r = index.castu %c : i1 to index"] = lambda x, y: (
            x % 2**64 < y % 2**64
        )
        binary["%c = index.casts %a : index to si8 %r = index.casts %c : si8 to index"] = (
            lambda x, y: (x + 128) % 256 - 128
        )
        binary["%c = index.sizeof %r = index.add %a, %c"] = lambda x, y: x + 64
        bodies = [(op, "index") for op in binary]
        for op, results in zip(binary, self.compute("index", a, b, bodies), strict=True):
            for x, y, got in zip(a.tolist(), b.tolist(), results.tolist(), strict=True):
                if (wanted := binary[op](x, y)) is not None:
                    self.assertEqual(got % 2**64, wanted % 2**64, (op, x, y))

    def test_conversions_of_integers(self):
        a = np.int8([-128, -3, -1, 0, 1, 2, 127])
        unsigned = a.view(np.uint8)
        huge = """%i = arith.index_cast %a : i8 to index %k = arith.constant 100000007 : index
                  %p = arith.muli %i, %k : index %r = arith.index_cast %p : index to i64"""
        cases = [
            ("%r = arith.extsi %a : i8 to i64", "i64", a),
            ("%r = arith.extui %a : i8 to i16", "i16", unsigned),
            ("%r = arith.trunci %a : i8 to i1", "i1", a & 1),
            ("%r = arith.sitofp %a : i8 to f16", "f16", a),
            ("%r = arith.uitofp %a : i8 to f64", "f64", unsigned),
            ("%r = arith.index_cast %a : i8 to index", "index", a),
            (huge, "i64", a.astype(np.int64) * 100000007),
        ]
        for (op, _, wanted), got in zip(
            cases, self.compute("i8", a, a, [c[:2] for c in cases]), strict=True
        ):
            self.assertEqual(got.tolist(), wanted.tolist(), op)


if __name__ == "__main__":
    unittest.main()
