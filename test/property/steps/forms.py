"""Steps that pack an op, or give it another form: transposed, unfolded, flat, named or loops."""

import re
from math import prod

from payloads.program import listed
from steps.writer import OP

WINOGRAD = [f"linalg.winograd_{part}_transform" for part in ("filter", "input", "output")]


def _of_kind(name):
    return f'!transform.op<"{name}">'


def _all(w, names, handle_type=OP):
    """A handle to every op of @f with one of `names`."""
    w.atomic = False
    quoted = listed(f'"{name}"' for name in names)
    return w.match(f"ops{{[{quoted}]}}", handle_type, w.function())


def _finish_loosely(w, handle, kinds, *extents):
    """For a step after which any loop may have any of the old extents, or of `extents`."""
    bound = max([1, *w.focus.bounds, *extents])
    return w.finish(handle, kinds=kinds, bounds=(bound,) * len(kinds))


def pack(w):
    target, kinds = w.target(), w.focus.kinds
    sizes = [w.rng.choice([1, 2, 2, 3, 4]) * w.chance(2 / max(w.rank, 2.5)) for _ in kinds]
    if kinds and not any(sizes):
        sizes[0] = 2
    sizes = w.integers(sizes)
    [packed] = w.apply(f"{w.twin}structured.pack {target} packed_sizes = {w.numbers(sizes)}")
    inner = "".join(kind for kind, size in zip(kinds, sizes, strict=False) if size)
    return _finish_loosely(w, packed, kinds + inner, *sizes)


def pack_greedily(w):
    target, rng = w.target(), w.rng
    sizes = [rng.choice([0, 1, 2, 2, 3, 4]) for _ in "mnk"]
    multiples = [0 if size else rng.choice([0, 2, 3]) for size in sizes]
    text = f"{w.twin}structured.pack_greedily {target}"
    text += f" matmul_packed_sizes = {w.numbers(w.integers(sizes))}"
    if any(multiples):
        text += " " + w.setting("matmul_padded_sizes_next_multiple_of", w.integers(multiples))
    [packed] = w.apply(f"{text} {w.setting('matmul_inner_dims_order', w.permutation(3))}")
    count = sum(size + multiple > 0 for size, multiple in zip(sizes, multiples, strict=True))
    return _finish_loosely(w, packed, "p" * (w.rank + count), max([0, *w.focus.bounds]) + 9)


def _packed_operands(w):
    """For each operand of the focus that is a pack: its position, and its outer and inner rank."""
    line = re.search(rf"^.*\b{w.focus.tag}[,}}].*$", w.payload, re.MULTILINE)
    lists = re.findall(r"\b(?:ins|outs)\((.*?) :", line[0] if line else "")
    for position, name in enumerate(", ".join(lists).split(", ")):
        pattern = rf"{name} = linalg.pack .*inner_dims_pos = \[(.*?)\].* : tensor<((?:[\d?]+x)*)"
        if name and (found := re.search(pattern, w.payload)):
            yield position, found[2].count("x"), found[1].count(",") + 1


def pack_transpose(w):
    compute = w.target()
    position, outer, inner = w.rng.choice([*_packed_operands(w)] or [(0, 2, 2)])
    result = position - (len(w.focus.elements) - w.focus.inits)
    if result >= 0 and w.chance(0.7):
        [target] = w.emit(f"get_consumers_of_result {compute}[{result}] : (!op) -> !op")
    else:
        [target] = w.emit(f"get_producer_of_operand {compute}[{position}] : (!op) -> !op")
    text = f"structured.pack_transpose {target} with_compute_op({w.use(compute, OP)})"
    orders = [("outer_perm", outer), ("inner_perm", inner)]
    for name, size in w.rng.choice([orders, orders[:1], orders[1:]]):
        text += " " + w.setting(name, w.permutation(size))
    return w.finish(w.apply(text, results=3)[0])


def _lower(w, name, option, parts):
    handle_type = _of_kind(f"linalg.{name}")
    text = f"structured.lower_{name} {_all(w, [f'linalg.{name}'], handle_type)}"
    attributes = [f"{flag} = false" for flag in w.flags(option)]
    types = f"(OPERANDS) -> ({listed(map(_of_kind, parts))})"
    w.write(text, attributes, types, len(parts), handle_type)
    return w.finish()


def lower_pack(w):
    parts = ["tensor.pad", "tensor.expand_shape", "linalg.transpose"]
    return _lower(w, "pack", "lowerPadLikeWithInsertSlice", parts)


def lower_unpack(w):
    parts = ["tensor.empty", "linalg.transpose", "tensor.collapse_shape", "tensor.extract_slice"]
    return _lower(w, "unpack", "lowerUnpadLikeWithExtractSlice", parts)


def transpose_conv2d(w):
    return w.finish(*w.apply(f"structured.transpose_conv2d {w.target()}"))


def transpose_matmul(w):
    side = w.rng.choice(["", "<lhs>", "<rhs>", "<rhs>"])
    return w.finish(*w.apply(f"structured.transpose_matmul {w.target()} {side}"))


def convert_conv2d_to_img2col(w):
    windows, _ = w.apply(f"structured.convert_conv2d_to_img2col {w.target()}", results=2)
    kinds = "p" * (6 if "depthwise" in w.payload else 3)
    return _finish_loosely(w, windows, kinds, prod(w.focus.bounds))


def winograd_conv2d(w):
    fmr = w.integer(2 if 5 in w.focus.bounds[4:6] else w.rng.randint(0, 1), bad=(-1, 0, 2, 3))
    setting = w.setting("fmr", fmr)
    text = f"{w.twin}structured.winograd_conv2d {w.target()}"
    w.apply(text, [setting and f"{setting} : i32"], typed_params=True)
    return w.finish()


def decompose_winograd_op(w):
    """Tiles one transform first, now and then, which makes its counts dynamic."""
    if w.chance(0.5):
        name = w.rng.choice(WINOGRAD)
        sizes = [2, 0, 0, 2] if "filter" in name else [0, 0, 0, 0, 2, 2]
        text = f"structured.tile_using_for {_all(w, [name])} tile_sizes {sizes}"
        w.emit(f"{text} : (!op) -> (!op, !op, !op)", 3)
    w.apply(f"structured.decompose_winograd_op {_all(w, WINOGRAD)}")
    return w.finish()


def decompose_interface(w):
    [last] = w.apply(f"structured.decompose_interface {w.target()}")
    return w.finish(last, kinds="p" * w.rank)


def specialize(w):
    return _finish_loosely(w, *w.apply(f"structured.specialize {w.target()}"), w.focus.kinds)


def flatten_elementwise(w):
    [flat] = w.apply(f"structured.flatten_elementwise {w.target()}")
    return _finish_loosely(w, flat, "p"[: w.rank], prod(w.focus.bounds))


def convert_to_loops(w):
    w.apply(f"structured.convert_to_loops {w.target()}")
    return w.finish()
