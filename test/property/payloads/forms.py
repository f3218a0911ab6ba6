"""Ops that have another form: convolutions to unfold, and generics that resemble named ops."""

from payloads.named import PRECISIONS, Space
from payloads.operands import affine_map, focus_on
from payloads.program import listed, typed

# The dimensions of the input, the filter and the output. y and x slide along h and w.
LAYOUTS = {
    "conv_2d_nhwc_fhwc": ("nhwc", "fyxc", "nhwf"),
    "conv_2d_nhwc_hwcf": ("nhwc", "yxcf", "nhwf"),
    "conv_2d_nchw_fchw": ("nchw", "fcyx", "nfhw"),
    "depthwise_conv_2d_nhwc_hwc": ("nhwc", "yxc", "nhwc"),
}


def _convolution(program, name, elements, strides, **extents):
    image, kernel, output = LAYOUTS[name.removesuffix("_q")]
    reduced = "".join(letter for letter in kernel if letter not in output)
    space = Space(program, output + reduced)
    space.extents |= extents
    spans = {
        side: max(space.extents[side] - 1, 0) * stride
        + space.extents[window]
        + program.rng.choice([0, 0, 0, 1, 4])
        for side, window, stride in zip("hw", "yx", strides, strict=True)
    }

    def operand(element, letters, **extents):
        """One whose type may show the extents that the others hide."""
        hidden = space.dynamic
        if program.chance(0.6):
            space.dynamic = dict.fromkeys(hidden, False)
        value, space.dynamic = space.operand(element, letters, **extents), hidden
        return value

    ins = [operand(elements[0], image, **spans), operand(elements[1], kernel)]
    if name.endswith("_q"):
        ins += [program.scalar(1, "i32"), program.constant(-2, "i32")]
    init = operand(elements[2], output)
    text = (
        f"linalg.{name} {{focus, strides = dense<{strides}> : tensor<2xi64>}} "
        f"ins({typed(ins)}) outs({typed([init])}) -> RESULTS"
    )
    program.results += program.destination_op(text, [init])
    kinds = "p" * len(output) + "r" * len(reduced)
    return focus_on(program, kinds, space.extents.values(), [*ins, init])


def _strided_convolution(program, name):
    rng = program.rng
    narrow, wide = ("i8", "i32") if name.endswith("_q") else rng.choice(PRECISIONS)
    elements = (narrow, rng.choice([narrow, wide]), wide)
    return _convolution(program, name, elements, [rng.choice([1, 1, 2]) for _ in "hw"])


def unfoldable_convolution(program):
    return _strided_convolution(program, program.rng.choice(list(LAYOUTS)))


def filters_first_convolution(program):
    return _strided_convolution(program, "conv_2d_nhwc_fhwc" + "_q" * program.chance(0.25))


def winograd_convolution(program):
    rng = program.rng
    taps = rng.choice([3, 3, 5])
    y, x = rng.choice([(taps, taps), (taps, 1), (1, taps)])
    element = rng.choice(["f32"] * 8 + ["f64", "i32"])
    return _convolution(program, "conv_2d_nhwc_fhwc", [element] * 3, [1, 1], y=y, x=x)


def near_matmul(program):
    """A generic with the maps of a matmul, and a body that may be one's."""
    rng, batch = program.rng, "b" * program.chance(0.3)
    loops = rng.sample(batch + "mnk", len(batch) + 3)
    space = Space(program, loops)
    dims = [batch + (each[::-1] if program.chance(0.15) else each) for each in ("mk", "kn", "mn")]
    narrow, wide = rng.choice([("i8", "i32"), ("i8", "f32"), ("i32", "i32"), ("f32", "f32")])
    body, suffix = [], wide[0]

    def emit(name, *operands, types=wide):
        return program.emit(f"arith.{name} {listed(operands)} : {types}", lines=body)

    factors = ["%x", "%x" if program.chance(0.05) else "%y"]
    if narrow != wide:
        casts = ["extsi", "extui"] if suffix == "i" else ["sitofp", "uitofp"]
        rng.shuffle(casts)
        types = f"{narrow} to {wide}"
        factors = [emit(casts[program.chance(0.1)], x, types=types) for x in factors]
    term = emit(rng.choice(["mul"] * 7 + ["add"]) + suffix, *rng.sample(factors, 2))
    if suffix == "f" and program.chance(0.15):
        term = emit("negf", term)
    combiner = rng.choice([f"add{suffix}"] * 6 + ["maxsi" if suffix == "i" else "maximumf"])
    total = emit(combiner, *rng.sample(["%sum", term], 2))
    yielded = rng.choice([total] * 12 + ["%sum", term])

    *ins, init = operands = list(map(space.operand, (narrow, narrow, wide), dims))
    maps = (affine_map(len(loops), (f"d{loops.index(d)}" for d in each)) for each in dims)
    iterators = ('"reduction"' if loop == "k" else '"parallel"' for loop in loops)
    lines = [
        f"linalg.generic {{indexing_maps = [{listed(maps)}],",
        f"iterator_types = [{listed(iterators)}]}}",
        f"ins({typed(ins)}) outs({typed([init])}) attrs = {{focus}} {{",
        f"^bb0(%x: {narrow}, %y: {narrow}, %sum: {wide}):",
        *body,
        f"linalg.yield {yielded} : {wide}",
        "} -> RESULTS",
    ]
    program.results += program.destination_op("\n".join(lines), [init])
    kinds = "".join("r" if loop == "k" else "p" for loop in loops)
    return focus_on(program, kinds, space.extents.values(), operands)
