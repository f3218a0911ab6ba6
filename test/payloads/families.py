"""Payloads that differ only in an op's name or type. `families.py FOLDER` writes them out."""

import sys
from pathlib import Path


def tensor(shape, element="f32"):
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"


class Function:
    """One function that returns the result of each op."""

    def __init__(self, name):
        self.name, self.arguments, self.lines, self.results = name, {}, [], []

    def argument(self, kind, copy=0):
        """Ops share their arguments, so that a function has few."""
        return self.arguments.setdefault((kind, copy), f"%a{len(self.arguments)}")

    def add(self, text, kind):
        self.results.append((f"%r{len(self.results)}", kind))
        self.lines.append(f"  {self.results[-1][0]} = {text}\n")

    def linalg(self, op, inputs, result):
        names = ", ".join(self.argument(kind, copy) for copy, kind in enumerate(inputs))
        init = self.argument(result, "init")
        self.add(
            f"linalg.{op} ins({names} : {', '.join(inputs)}) outs({init} : {result}) -> {result}",
            result,
        )

    def __str__(self):
        arguments = ", ".join(f"{name}: {kind}" for (kind, _), name in self.arguments.items())
        names, kinds = (", ".join(column) for column in zip(*self.results, strict=True))
        return (
            f"func.func @{self.name}({arguments}) -> ({kinds}) {{\n"
            f"{''.join(self.lines)}  return {names} : {kinds}\n}}\n"
        )


# The dimensions of the input, the window and the result.
CONVOLUTIONS = """
conv_1d w w w
conv_2d hw hw hw
conv_3d dhw dhw dhw
conv_1d_ncw_fcw ncw fcw nfw
conv_1d_nwc_wcf nwc wcf nwf
conv_2d_nchw_fchw nchw fchw nfhw
conv_2d_nchw_fchw_q nchw fchw nfhw
conv_2d_ngchw_fgchw ngchw fgchw ngfhw
conv_2d_ngchw_gfchw ngchw gfchw ngfhw
conv_2d_ngchw_gfchw_q ngchw gfchw ngfhw
conv_2d_nhwc_fhwc nhwc fhwc nhwf
conv_2d_nhwc_fhwc_q nhwc fhwc nhwf
conv_2d_nhwc_hwcf nhwc hwcf nhwf
conv_2d_nhwc_hwcf_q nhwc hwcf nhwf
conv_2d_nhwgc_gfhwc nhwgc gfhwc nhwgf
conv_2d_nhwgc_gfhwc_q nhwgc gfhwc nhwgf
conv_3d_ncdhw_fcdhw ncdhw fcdhw nfdhw
conv_3d_ndhwc_dhwcf ndhwc dhwcf ndhwf
conv_3d_ndhwc_dhwcf_q ndhwc dhwcf ndhwf
"""
DEPTHWISE = """
depthwise_conv_1d_ncw_cw ncw cw ncw
depthwise_conv_1d_nwc_wc nwc wc nwc
depthwise_conv_1d_nwc_wcm nwc wcm nwcm
depthwise_conv_2d_nchw_chw nchw chw nchw
depthwise_conv_2d_nhwc_hwc nhwc hwc nhwc
depthwise_conv_2d_nhwc_hwc_q nhwc hwc nhwc
depthwise_conv_2d_nhwc_hwcm nhwc hwcm nhwcm
depthwise_conv_2d_nhwc_hwcm_q nhwc hwcm nhwcm
depthwise_conv_3d_ncdhw_cdhw ncdhw cdhw ncdhw
depthwise_conv_3d_ndhwc_dhwc ndhwc dhwc ndhwc
depthwise_conv_3d_ndhwc_dhwcm ndhwc dhwcm ndhwcm
"""
POOLINGS = """
pooling_nchw_max nchw hw nchw
pooling_nchw_sum nchw hw nchw
pooling_ncw_max ncw w ncw
pooling_ncw_sum ncw w ncw
pooling_ndhwc_max ndhwc dhw ndhwc
pooling_ndhwc_min ndhwc dhw ndhwc
pooling_ndhwc_sum ndhwc dhw ndhwc
pooling_nhwc_max nhwc hw nhwc
pooling_nhwc_max_unsigned nhwc hw nhwc
pooling_nhwc_min nhwc hw nhwc
pooling_nhwc_min_unsigned nhwc hw nhwc
pooling_nhwc_sum nhwc hw nhwc
pooling_nwc_max nwc w nwc
pooling_nwc_max_unsigned nwc w nwc
pooling_nwc_min nwc w nwc
pooling_nwc_min_unsigned nwc w nwc
pooling_nwc_sum nwc w nwc
"""
RESULT = {"n": 2, "g": 2, "c": 3, "f": 5, "m": 2, "d": 2, "h": 3, "w": 5}
WINDOW = {"d": 2, "h": 2, "w": 3}
STRIDE = {"d": 1, "h": 1, "w": 2}
DILATION = {"d": 1, "h": 2, "w": 1}


def windows(name, table):
    function = Function(name)
    for op, image, window, result in map(str.split, table.strip().splitlines()):
        spatial = [dim for dim in window if dim in WINDOW]
        is_plain = image == window
        steps = {dim: (1, 1) if is_plain else (STRIDE[dim], DILATION[dim]) for dim in spatial}
        covered = {
            dim: (RESULT[dim] - 1) * stride + (WINDOW[dim] - 1) * dilation + 1
            for dim, (stride, dilation) in steps.items()
        }
        is_quantized = op.endswith("_q")
        narrow, wide = ("i8", "i32") if op.endswith(("_q", "_unsigned")) else ("f32", "f32")
        inputs = [
            tensor([(RESULT | covered)[dim] for dim in image], narrow),
            tensor([(RESULT | WINDOW)[dim] for dim in window], narrow),
        ] + ["i32", "i32"] * is_quantized
        strides, dilations = (
            f"dense<{list(column)}> : tensor<{len(spatial)}xi64>"
            for column in zip(*steps.values(), strict=True)
        )
        attributes = "" if is_plain else f" {{strides = {strides}, dilations = {dilations}}}"
        function.linalg(op + attributes, inputs, tensor([RESULT[dim] for dim in result], wide))
    return function


def maps(*operands):
    loops = ", ".join(sorted(set("".join(operands))))
    listed = ", ".join(f"affine_map<({loops}) -> ({', '.join(dims)})>" for dims in operands)
    return f"indexing_maps = [{listed}]"


def contractions(name, extents):
    function = Function(name)
    for op, *operands in [
        ("dot", "k", "k", ""),
        ("matvec", "mk", "k", "m"),
        ("vecmat", "k", "kn", "n"),
        ("matmul", "mk", "kn", "mn"),
        ("batch_matvec", "bmk", "bk", "bm"),
        ("batch_vecmat", "bk", "bkn", "bn"),
        ("batch_matmul", "bmk", "bkn", "bmn"),
        ("batch_reduce_matmul", "bmk", "bkn", "mn"),
        ("mmt4d", "xymk", "zynk", "xzmn"),
        ("batch_mmt4d", "bxymk", "bzynk", "bxzmn"),
        ("quantized_matmul", "mk", "kn", "mn"),
        ("quantized_batch_matmul", "bmk", "bkn", "bmn"),
        (f"contract {maps('kbm', 'nk', 'nbm')}", "kbm", "nk", "nbm"),
    ]:
        is_quantized = op.startswith("quantized")
        elements = ["i8", "i8", "i32"] if is_quantized else ["f32"] * 3
        *inputs, result = (
            tensor([extents[dim] for dim in dims], element)
            for dims, element in zip(operands, elements, strict=True)
        )
        function.linalg(op, inputs + ["i32", "i32"] * is_quantized, result)
    return function


def typed_matmuls(name, pairs):
    function = Function(name)
    for narrow, wide in pairs:
        inputs = [tensor([9, 5], narrow), tensor([5, 7], narrow)]
        function.linalg("matmul", inputs, tensor([9, 7], wide))
    return function


def named_elementwise():
    function = Function("named_elementwise")
    floats, integers = tensor([3, 7]), tensor([3, 7], "i32")
    unary = "abs ceil copy erf exp floor log negf reciprocal round rsqrt sqrt square tanh"
    for op in unary.split():
        function.linalg(op, [floats], floats)
    for op in ["add", "sub", "mul", "div", "max", "min", "powf"]:
        function.linalg(op, [floats] * 2, floats)
    for op in ["add", "div", "div_unsigned", "max"]:
        function.linalg(op, [integers] * 2, integers)
    function.linalg("select", [tensor([3, 7], "i1"), floats, floats], floats)
    function.linalg("fill", ["f32"], floats)
    function.linalg("copy", [integers], floats)
    function.linalg("fill_rng_2d", ["f64", "f64", "i32"], floats)
    function.linalg(
        f"elementwise kind=#linalg.elementwise_kind<sub> {maps('ba', 'b', 'ab')}",
        [tensor([7, 3]), tensor([7])],
        floats,
    )
    return function


def float_math(element):
    function = Function(f"math_{element}")
    kind = tensor([19], element)
    x, y, z = (function.argument(kind, copy) for copy in range(3))
    unary = """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1
        floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"""
    # The simulator takes long over each function, so other types get a sample.
    for op in unary.split()[:: 1 if element == "f32" else 5]:
        function.add(f"math.{op} {x} : {kind}", kind)
    for op in ["atan2", "copysign", "powf"]:
        function.add(f"math.{op} {x}, {y} : {kind}", kind)
    for op in ["divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf"]:
        function.add(f"arith.{op} {x}, {y} : {kind}", kind)
    function.add(f"math.fma {x}, {y}, {z} : {kind}", kind)
    function.lines.append(f"  %high = math.absf {y} : {kind}\n  %low = arith.negf %high : {kind}\n")
    function.add(f"math.clampf {x} to [%low, %high] : {kind}", kind)
    function.lines.append(f"  %sin, %cos = math.sincos {x} : {kind}\n")
    function.add(f"arith.subf %sin, %cos : {kind}", kind)
    powers = tensor([19], "i32")
    function.add(f"math.fpowi {x}, {function.argument(powers)} : {kind}, {powers}", kind)
    for op in ["isfinite", "isinf", "isnan", "isnormal"]:
        function.add(f"math.{op} {x} : {kind}", tensor([19], "i1"))
    return function


def integer_math(name, elements):
    function = Function(name)
    for element in elements:
        kind = tensor([19], element)
        x, y = (function.argument(kind, copy) for copy in range(2))
        for op in ["absi", "ctlz", "cttz", "ctpop"]:
            function.add(f"math.{op} {x} : {kind}", kind)
        function.add(f"math.ipowi {x}, {y} : {kind}", kind)
        for op in ["ceildivsi", "ceildivui", "floordivsi", "remsi", "remui"]:
            function.add(f"arith.{op} {x}, {y} : {kind}", kind)
    return function


def write_all(folder):
    """Returns the files."""
    extents = {"b": 3, "m": 9, "n": 7, "k": 5, "x": 2, "y": 3, "z": 2}
    functions = [
        windows("convolutions", CONVOLUTIONS),
        windows("depthwise", DEPTHWISE),
        windows("poolings", POOLINGS),
        contractions("contractions", extents),
        contractions("contractions_dynamic", extents | dict.fromkeys("mk", "?")),
        typed_matmuls("matmuls_f16", [("f16", "f32"), ("f16", "f16")]),
        typed_matmuls("matmuls_bf16", [("bf16", "f32"), ("bf16", "bf16")]),
        typed_matmuls("matmuls_f64", [("f64", "f64")]),
        typed_matmuls(
            "matmuls_integer", [("i1", "i1"), ("i8", "i8"), ("i16", "i32"), ("i32", "i64")]
        ),
        named_elementwise(),
        *map(float_math, ["f32", "f64", "f16", "bf16"]),
        integer_math("math_i32", ["i32"]),
        integer_math("math_i8_i64", ["i8", "i64"]),
    ]
    paths = [Path(folder) / f"{function.name}.mlir" for function in functions]
    for path, function in zip(paths, functions, strict=True):
        path.write_text(str(function))
    return paths


if __name__ == "__main__":
    write_all(sys.argv[1])
