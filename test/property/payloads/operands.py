"""Extents and operands for structured ops, some of them computed by chains of producers."""

from dataclasses import replace

from case import Focus
from payloads.program import COMPLEX, is_float, listed


def pick_extents(program, count):
    """Extents of `count` loops, and for each whether the types hide it."""
    rng = program.rng
    if program.is_regular:
        choices = [2, 4, 6, 8][: max(5 - count, 2)] if count < 5 else [2, 2, 2, 4]
        return [rng.choice(choices) for _ in range(count)], [False] * count
    choices = [1, 2, 3, 4, 4, 5, 6, 7, 8] if count < 3 else [1, 2, 2, 3, 4, 4, 5][: 11 - count]
    extents = [rng.choice(choices) for _ in range(count)]
    if count and program.chance(0.05):
        extents[rng.randrange(count)] = 0
    share = rng.choice([0, 0, 0, 0.5, 1])
    return extents, [program.chance(share) for _ in range(count)]


def arithmetic(name, element):
    """The op for "add", "sub" or "mul" on `element`."""
    if element == COMPLEX:
        return f"complex.{name}"
    return f"arith.{name}{'f' if is_float(element) else 'i'}"


def affine_map(rank, results):
    return f"affine_map<({listed(f'd{d}' for d in range(rank))}) -> ({listed(results)})>"


def empty(program, shaped):
    return program.emit(f"tensor.empty({program.dynamic_sizes(shaped)}) : {shaped}", shaped)


def _tag(program):
    program.producers.append(f"producer{len(program.producers)}")
    return program.producers[-1]


def _fill(program, shaped):
    scalar = program.constant(program.rng.choice([0, 0, 1, 2]), shaped.element)
    init = program.argument(shaped) if program.buffers else empty(program, shaped)
    operands = f"ins({scalar} : {shaped.element}) outs({init} : {shaped})"
    return program.destination_op(f"linalg.fill {{{_tag(program)}}} {operands} -> RESULTS", [init])[
        0
    ]


def _elementwise(program, shaped):
    """Doubles or squares a transposed operand, or adds a loop index to it."""
    rank, element = len(shaped.shape), shaped.element
    order = program.rng.sample(range(rank), rank)
    shape, dynamic = (tuple(dims[d] for d in order) for dims in (shaped.shape, shaped.dynamic))
    source = operand(program, replace(shaped, shape=shape, dynamic=dynamic))
    init = program.argument(shaped) if program.buffers else empty(program, shaped)
    body, other = [], "%x"
    if rank and element in ("i8", "i32", "i64") and program.chance(0.5):
        index = program.emit(f"linalg.index {program.rng.randrange(rank)} : index", lines=body)
        other = program.emit(f"arith.index_cast {index} : index to {element}", lines=body)
    result = program.emit(f"{arithmetic('add', element)} %x, {other} : {element}", lines=body)
    maps = [affine_map(rank, (f"d{d}" for d in dims)) for dims in (order, range(rank))]
    kinds = listed(['"parallel"'] * rank)
    text = (
        f"linalg.generic {{indexing_maps = [{listed(maps)}], iterator_types = [{kinds}]}} "
        f"ins({source} : {source.type}) outs({init} : {shaped}) attrs = {{{_tag(program)}}} {{\n"
        f"^bb0(%x: {element}, %old: {element}):\n" + "\n".join(body) + "\n"
        f"linalg.yield {result} : {element}\n}} -> RESULTS"
    )
    return program.destination_op(text, [init])[0]


def _pad(program, shaped):
    low = [program.rng.randint(0, min(1, extent)) for extent in shaped.shape]
    high = [program.rng.randint(0, min(1, n - k)) for n, k in zip(shaped.shape, low, strict=True)]
    inner = tuple(n - a - b for n, a, b in zip(shaped.shape, low, high, strict=True))
    source = operand(program, replace(shaped, shape=inner))
    return pad(program, source, low, high, shaped, _tag(program))


def pad(program, source, low, high, shaped, tag):
    filler = program.constant(program.rng.choice([0, 7]), shaped.element)
    indices = listed(f"{program.fresh()}: index" for _ in low)
    return program.emit(
        f"tensor.pad {source} low[{listed(low)}] high[{listed(high)}] {{\n^bb0({indices}):\n"
        f"tensor.yield {filler} : {shaped.element}\n}} {{{tag}}} : {source.type} to {shaped}",
        shaped,
    )


def slice_of(program, shaped):
    """A larger type, and the text of a slice of it that has type `shaped`."""
    offsets = [program.rng.choice([0, 0, 1]) for _ in shaped.shape]
    strides = [program.rng.choice([1, 1, 1, 2]) for _ in shaped.shape]
    dims = zip(offsets, shaped.shape, strides, strict=True)
    whole = tuple(
        offset + max(n, 1) * stride + program.rng.randint(0, 1) for offset, n, stride in dims
    )
    pairs = zip(shaped.shape, shaped.dynamic, strict=True)
    sizes = [program.scalar(extent) if hidden else extent for extent, hidden in pairs]
    text = f"[{listed(offsets)}] [{listed(sizes)}] [{listed(strides)}]"
    return replace(shaped, shape=whole), text


def _slice(program, shaped):
    whole, where = slice_of(program, shaped)
    source = operand(program, whole)
    text = f"tensor.extract_slice {source}{where} {{{_tag(program)}}} : {whole} to {shaped}"
    return program.emit(text, shaped)


def operand(program, shaped):
    """A value of type `shaped` whose elements are all defined."""
    if len(program.producers) >= 3 or not program.chance(program.chaining):
        return program.argument(shaped)
    makers = [_fill, _elementwise, _elementwise]
    if not program.buffers and 0 < len(shaped.shape) < 4:
        makers += [_pad, _slice]
    value = program.rng.choice(makers)(program, shaped)
    if program.chance(0.15):
        program.results.append(value)
    return value


def focus_on(program, kinds, extents, operands, inits=1, **more):
    """The Focus of the op tagged `focus`, once it is built."""
    return Focus(
        kinds=kinds,
        bounds=tuple(extents),
        static=not any("?" in str(value.type) for value in operands),
        elements=tuple(value.element for value in operands),
        inits=inits,
        producers=tuple(reversed(program.producers)),
        **more,
    )
