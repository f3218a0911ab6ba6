"""Named Linalg ops: contractions, convolutions, pooling, and the simple ones."""

from payloads.operands import affine_map, focus_on, operand, pick_extents
from payloads.program import COMPLEX, listed, typed

# An op's parallel loops, its reduction loops, and the dimensions of its three operands.
CONTRACTIONS = {
    "matmul": ("mn", "k", "mk", "kn", "mn"),
    "batch_matmul": ("bmn", "k", "bmk", "bkn", "bmn"),
    "matvec": ("m", "k", "mk", "k", "m"),
    "vecmat": ("n", "k", "k", "kn", "n"),
    "dot": ("", "k", "k", "k", ""),
}
# In the first operand, h and w stand for the windows that y and x slide over.
WINDOWED = {
    "conv_1d": ("w", "x", "w", "x", "w"),
    "conv_2d": ("hw", "yx", "hw", "yx", "hw"),
    "conv_1d_nwc_wcf": ("nwf", "xc", "nwc", "xcf", "nwf"),
    "conv_1d_ncw_fcw": ("nfw", "cx", "ncw", "fcx", "nfw"),
    "conv_2d_nhwc_hwcf": ("nhwf", "yxc", "nhwc", "yxcf", "nhwf"),
    "conv_2d_nchw_fchw": ("nfhw", "cyx", "nchw", "fcyx", "nfhw"),
    "depthwise_conv_1d_nwc_wc": ("nwc", "x", "nwc", "xc", "nwc"),
    "depthwise_conv_2d_nhwc_hwc": ("nhwc", "yx", "nhwc", "yxc", "nhwc"),
    "pooling_nwc_*": ("nwc", "x", "nwc", "x", "nwc"),
    "pooling_ncw_*": ("ncw", "x", "ncw", "x", "ncw"),
    "pooling_nhwc_*": ("nhwc", "yx", "nhwc", "yx", "nhwc"),
    "pooling_nchw_*": ("nchw", "yx", "nchw", "yx", "nchw"),
}
WINDOWS = {"h": "y", "w": "x"}
# The element types of the inputs and of the result.
PRECISIONS = [("i32", "i32"), ("f32", "f32")] * 4 + [
    ("i8", "i32"),
    ("i32", "i8"),
    ("i8", "f32"),
    ("f32", "i32"),
    ("f16", "f32"),
    ("f64", "f32"),
    (COMPLEX, COMPLEX),
]


class Space:
    """Extents for loops that letters name."""

    def __init__(self, program, letters):
        self.program = program
        extents, dynamic = pick_extents(program, len(letters))
        self.extents = dict(zip(letters, extents, strict=True))
        self.dynamic = dict(zip(letters, dynamic, strict=True))

    def operand(self, element, letters, **extents):
        shape = [extents.get(letter, self.extents[letter]) for letter in letters]
        dynamic = [self.dynamic[letter] for letter in letters]
        return operand(self.program, self.program.shaped(element, shape, dynamic))


def _finish(program, space, kinds, text, operands):
    *ins, init = operands
    text = text.replace("OPERANDS", f"ins({typed(ins)}) outs({typed([init])})")
    program.results += program.destination_op(f"linalg.{text}", [init])
    return focus_on(program, kinds, space.extents.values(), operands)


def contraction(program):
    name = program.rng.choice([*CONTRACTIONS, "matmul", "matmul"])
    parallel, reduced, *dims = CONTRACTIONS[name]
    space = Space(program, parallel + reduced)
    narrow, wide = program.rng.choice(PRECISIONS)
    head, attributes = name, "focus"
    if name == "matmul" and program.chance(0.3):
        dims[:2] = ("".join(program.rng.sample(letters, 2)) for letters in dims[:2])
        maps = (affine_map(3, (f"d{'mnk'.index(letter)}" for letter in each)) for each in dims)
        head += f" indexing_maps = [{listed(maps)}]"
    if name == "matmul" and narrow == "i8" and program.chance(0.5):
        attributes += ", cast = #linalg.type_fn<cast_unsigned>"
    operands = list(map(space.operand, (narrow, narrow, wide), dims))
    kinds = "p" * len(parallel) + "r" * len(reduced)
    return _finish(program, space, kinds, f"{head} {{{attributes}}} OPERANDS -> RESULTS", operands)


def convolution(program, rank=None):
    """A convolution or a pooling op, with `rank` windows if that is given."""
    rng = program.rng
    name = rng.choice([n for n, spec in WINDOWED.items() if rank in (None, 1 + ("h" in spec[0]))])
    parallel, reduced, image, kernel, output = WINDOWED[name]
    narrow, wide = rng.choice(PRECISIONS[:-1])
    unsigned = ["max_unsigned", "min_unsigned"] * (narrow[0] == wide[0] == "i")
    name = name.replace("*", rng.choice(["sum", "max"] + (["min", *unsigned] * ("wc" in name))))

    space = Space(program, parallel + reduced)
    windows = [letter for letter in WINDOWS if letter in parallel]
    if len(windows) == 2 and program.chance(0.7):
        flat = rng.choice(windows)
        for letter in (flat, WINDOWS[flat]):
            space.extents[letter], space.dynamic[letter] = 1, False
    has_steps = name not in ("conv_1d", "conv_2d")
    strides, dilations = ([rng.choice([1, 1, 2][: 2 + has_steps]) for _ in windows] for _ in "sd")
    spans = {}
    for letter, stride, dilation in zip(windows, strides, dilations, strict=True):
        last, reach = (max(space.extents[each] - 1, 0) for each in (letter, WINDOWS[letter]))
        spans[letter] = last * stride + reach * dilation + 1 + program.chance(0.2)

    attributes = "focus"
    if has_steps:
        for key, steps in (("strides", strides), ("dilations", dilations)):
            attributes += f", {key} = dense<{steps}> : tensor<{len(steps)}xi64>"
    operands = [
        space.operand(narrow, image, **spans),
        space.operand(narrow, kernel),
        space.operand(wide, output),
    ]
    kinds = "p" * len(parallel) + "r" * len(reduced)
    return _finish(program, space, kinds, f"{name} {{{attributes}}} OPERANDS -> RESULTS", operands)


def flat_convolution(program):
    return convolution(program, rank=1)


def image_convolution(program):
    return convolution(program, rank=2)


def simple(program):
    """One of the ops that only move, combine or reduce elements."""
    rng, element = program.rng, program.rng.choice(["i32", "f32"])
    letters = "abc"[: rng.randint(1, 3)]
    space, kinds = Space(program, letters), "p" * len(letters)
    some = sorted(rng.sample(range(len(letters)), rng.randint(1, len(letters))))
    rest = [letter for d, letter in enumerate(letters) if d not in some]
    name = rng.choice(["copy", "add", "max", "map", "transpose", "broadcast", "reduce", "reduce"])
    add = "arith.addi" if element == "i32" else "arith.addf"
    dims, text = [letters] * (2 if name == "copy" else 3), f"{name} {{focus}} OPERANDS -> RESULTS"
    if name == "map":
        text = f"map {{ {add} }} OPERANDS {{focus}}"
    elif name == "transpose":
        order = rng.sample(range(len(letters)), len(letters))
        dims = [[letters[order.index(d)] for d in range(len(letters))], letters]
        text = f"transpose OPERANDS permutation = {order} {{focus}}"
    elif name == "broadcast":
        dims, text = [rest, letters], f"broadcast OPERANDS dimensions = {some} {{focus}}"
    elif name == "reduce":
        dims, text = [letters, rest], f"reduce {{ {add} }} OPERANDS dimensions = {some} {{focus}}"
        kinds = "".join("r" if d in some else "p" for d in range(len(letters)))
    return _finish(program, space, kinds, text, [space.operand(element, each) for each in dims])


def softmax(program):
    letters = "abc"[: program.rng.randint(1, 3)]
    space, dim = Space(program, letters), program.rng.randrange(len(letters))
    operands = [space.operand("f32", letters) for _ in range(2)]
    kinds = "".join("r" if d == dim else "p" for d in range(len(letters)))
    text = f"softmax {{focus}} dimension({dim}) OPERANDS -> RESULTS"
    return _finish(program, space, kinds, text, operands)
