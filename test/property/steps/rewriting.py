"""Steps that rewrite a structured op in place, pad or promote it, vectorize, or bufferize."""

from math import prod

from payloads.program import COMPLEX, CONSTANT_SIZE, is_float, listed, literal
from steps.writer import OP

MAX_LANES = 96  # Larger vectors take too long to compile.


def generalize(w):
    return w.finish(*w.apply(f"structured.generalize {w.target()}"))


def decompose(w):
    kinds = w.focus.kinds.replace("p", "", 1).replace("r", "", 1)
    [flat] = w.apply(f"structured.decompose {w.target()}")
    return w.finish(flat, kinds=kinds, bounds=(max(w.focus.bounds, default=1),) * len(kinds))


def interchange(w):
    order, focus = w.permutation(w.rank), w.focus
    text = f"structured.interchange {w.target()} {w.setting('iterator_interchange', order)}"
    [swapped] = w.apply(text, typed_params=True)
    if sorted(order) != list(range(w.rank)):
        return w.finish(swapped, bounds=(max(focus.bounds, default=1),) * w.rank)
    kinds = "".join(focus.kinds[d] for d in order)
    return w.finish(swapped, kinds=kinds, bounds=tuple(focus.bounds[d] for d in order))


def replace(w):
    """Replaces an unused constant with its like, or any op with something that may not fit."""
    target, body = w.tagged("constant"), f"arith.constant {CONSTANT_SIZE} : index"
    if w.chance(0.6):
        name = w.rng.choice(["arith.constant", "func.return", "func.func", "linalg.yield"])
        target = w.rng.choice([w.target(), w.function(), w.match(f'ops{{["{name}"]}}'), target])
        body = w.rng.choice(
            [body, "arith.constant 1.0 : f32", "ub.poison : i32", "builtin.module {}"]
        )
        w.atomic = w.keeps_meaning = False
    w.emit(f"structured.replace {target} {{ {body} }} : (!op) -> !op")
    return w.finish()


def padding_value(w, element):
    if w.errs(0.15):
        return w.rng.choice(['"zero"', "0.5 : f64", "0 : i16", "unit"])
    if w.chance(0.04):
        return "#ub.poison"
    if element == COMPLEX:
        return "[0.0 : f32, 0.0 : f32]"
    number = w.rng.choice([0] * 8 + [1, -1])
    if is_float(element) and w.chance(0.05):
        return {"f16": "0xFC00", "f32": "0xFF800000"}.get(element, "-0.0") + f" : {element}"
    return f"{literal(number, element)} : {element}"


def pad(w):
    target, focus, rng = w.target(), w.focus, w.rng
    dims = [d for d in range(w.rank) if w.chance(0.8)]
    multiples = [rng.choice([1, 2, 2, 3, 4]) for _ in dims]
    text = f"structured.pad {target}"
    if dims and w.chance(0.7):
        text += f" pad_to_multiple_of {w.numbers(w.integers(multiples, bad=(0, -2)))}"
    text += "".join(f" {flag}" for flag in w.flags("use_prescribed_tensor_shapes", probability=0.1))

    attributes = [w.setting("padding_dimensions", w.integers(dims))]
    if w.chance(0.85):
        values = [padding_value(w, element) for element in focus.elements]
        attributes.append(f"padding_values = [{listed(values[: -1 if w.errs() else None])}]")
    if w.flags("nofold"):
        attributes.append(f"nofold_flags = {w.integers(rng.randint(0, 1) for _ in focus.elements)}")
    if w.flags("transpose", probability=0.1):
        attributes.append(f"transpose_paddings = {[w.permutation(2) for _ in focus.elements]}")
    if w.flags("copy_back", probability=0.5):
        attributes.append(f'copy_back_op = "{rng.choice(["none", "linalg.copy"])}"')
    padded, _, _ = w.apply(text, attributes, results=3)
    # A tile is padded to its tile size first, which can be above the extent.
    return w.finish(padded, bounds=(max([8, *focus.bounds]) + 3,) * w.rank)


def promote(w):
    target, rng, count = w.target(), w.rng, len(w.focus.elements)
    attributes = w.flags("use_full_tiles_by_default", "use_original_subview_size", "use_alloca")
    if w.chance(0.7):
        operands = sorted(rng.sample(range(count), rng.randint(min(count, 1), count)))
        attributes.append(w.setting("operands_to_promote", w.integers(operands)))
    if w.flags("full"):
        flags = w.integers(rng.randint(0, 1) for _ in range(count))
        attributes.append(f"use_full_tile_buffers = {str(list(map(bool, flags))).lower()}")
    if w.flags("alignment"):
        alignment = w.integer(rng.choice([1, 16, 64]), bad=(0, -8, 3, 2**40))
        attributes.append(w.setting("alignment", alignment))
    if w.flags("space", probability=0.08):
        attributes.append(f"memory_space = {w.integer(rng.choice([0, 1]), ('1.5', '[1]', '-1'))}")
    if w.flags("mapping", probability=0.05):
        attributes.append(f"mapping = [#gpu.memory_space<{rng.choice(['workgroup', 'private'])}>]")
    [promoted] = w.apply(f"structured.promote {target}", attributes, typed_params=True)
    return w.finish(promoted, bounds=tuple(max(n, 8) for n in w.focus.bounds))


def _vector_sizes(w):
    """Sizes that every dynamic extent fits in, and whether they are the extents."""
    focus = w.focus
    extents = [max(n, 1) for n in focus.bounds]
    sizes = [n + w.rng.choice([0, 0, 0, 1, 2]) for n in extents]
    if prod(sizes) > MAX_LANES:
        sizes = extents
    sizes += focus.inner_tiles
    wrong = w.integers(sizes, bad=(0, -4, 1) if focus.static else (0, -4))
    if len(wrong) != len(sizes):
        wrong = [max(sizes, default=2)] * len(wrong)
    return wrong, focus.exact and tuple(wrong) == focus.bounds


def vectorize(w):
    target, attributes = w.target(), w.flags("vectorize_nd_extract", probability=0.6)
    attributes += w.flags("create_named_contraction")
    text = f"structured.vectorize {target}"
    sizes, are_extents = _vector_sizes(w)
    if sizes and prod(sizes) <= MAX_LANES and w.chance(0.5 if w.focus.static else 0.9):
        texts = [w.number(size) for size in sizes]
        if texts[-1].isdigit() and w.flags("scalable", probability=0.04):
            texts[-1] = f"[{texts[-1]}]"
        text += f" vector_sizes [{listed(texts)}]"
        attributes += w.flags("assume_dynamic_dims_match_vec_sizes") if are_extents else []
    w.write(text, attributes, "OPERANDS", results=0)
    return w.finish()


def vectorize_children_and_apply_patterns(w):
    attributes = w.flags("vectorize_padding", "vectorize_nd_extract", probability=0.6) + w.flags(
        "fold_type_extensions_into_contract",
        "flatten_1d_depthwise_conv",
        "disable_multi_reduction_to_contract_patterns",
        "disable_transfer_permutation_map_lowering_patterns",
    )
    w.apply(f"structured.vectorize_children_and_apply_patterns {w.function()}", attributes)
    return w.finish()


def one_shot_bufferize(w):
    options = w.flags("allow_return_allocs_from_loops", "allow_unknown_ops", probability=0.5)
    attributes = [f"{option} = true" for option in options]
    if w.flags("copy"):
        attributes.append(f'memcpy_op = "{"linalg.fill" if w.errs() else "linalg.copy"}"')
    if w.chance(0.3):
        w.apply(f"bufferization.one_shot_bufferize {w.function()}", attributes)
        return w.finish()
    layout = w.rng.choice(["", "layout{IdentityLayoutMap}", "layout{FullyDynamicLayoutMap}"])
    attributes.append("bufferize_function_boundaries = true")
    w.apply(f"bufferization.one_shot_bufferize {layout} %root", attributes)
    return w.finish()


def eliminate_empty_tensors(w):
    w.emit(f"bufferization.eliminate_empty_tensors {w.function()} : {OP}", 0)
    return w.finish()


def empty_tensor_to_alloc_tensor(w):
    source, result = '!transform.op<"tensor.empty">', '!transform.op<"bufferization.alloc_tensor">'
    empties, w.atomic = w.match('ops{["tensor.empty"]}', source, w.function()), False
    w.emit(f"bufferization.empty_tensor_to_alloc_tensor {empties} : ({source}) -> {result}")
    return w.finish()
