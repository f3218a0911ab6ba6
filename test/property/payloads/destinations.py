"""Ops that create tensors, and structured ops whose result another one consumes."""

from dataclasses import replace

from case import Focus
from payloads import generic, named
from payloads.operands import affine_map, arithmetic, empty, operand, pick_extents
from payloads.program import Value, listed


def _indexed_body(program, rank, divisor=""):
    """The region of a pad or a generate. It divides by `divisor`, an index, if there is one."""
    lines = [f"^bb0({listed(f'%i{d}: index' for d in range(rank))}):"] * bool(rank)
    number = program.constant(60, lines=lines)
    for d in range(rank):
        number = program.emit(f"arith.addi {number}, %i{d} : index", lines=lines)
    if divisor:
        apart = program.emit(f"arith.subi %i0, {divisor} : index", lines=lines)
        number = program.emit(f"arith.divsi {number}, {apart} : index", lines=lines)
    element = program.emit(f"arith.index_cast {number} : index to i32", lines=lines)
    return "{\n" + "\n".join(lines) + f"\ntensor.yield {element} : i32\n}}"


def creator(program):
    """A from_elements, a generate, an alloc_tensor, or a pad whose value varies."""
    rng, program.buffers = program.rng, False
    rank = rng.randint(0, 2)
    shaped = program.shaped("i32", *pick_extents(program, rank))
    form = rng.choice(["elements", "generate", "copy"] + ["pad"] * 2 * rank)
    if form == "elements":
        shaped = program.shaped("i32", rng.choices([0, 1, 2, 2, 3], k=rank))
        count = shaped.shape[0] * (shaped.shape + (1,))[1] if rank else 1
        elements = listed(program.scalar(rng.randint(-4, 5), "i32") for _ in range(count))
        text = f"tensor.from_elements {elements} {{focus}} : {shaped}"
    elif form == "generate":
        sizes = program.dynamic_sizes(shaped)
        text = f"tensor.generate {sizes} {_indexed_body(program, rank)} {{focus}} : {shaped}"
    elif form == "copy":
        source = operand(program, shaped)
        text = f"bufferization.alloc_tensor() copy({source}) {{focus}} : {shaped}"
    else:
        source = operand(program, shaped)
        low, high = ([rng.randint(0, 2) for _ in range(rank)] for _ in range(2))
        # In one dimension, the source's first element is not padding.
        divisor = program.constant(low[0]) if rank == 1 and shaped.shape[0] else ""
        shaped = replace(shaped, shape=tuple(map(sum, zip(shaped.shape, low, high, strict=True))))
        text = f"tensor.pad {source} {'nofold' * program.chance(0.3)} low{low} high{high} "
        text += f"{_indexed_body(program, rank, divisor)} {{focus}} : {source.type} to {shaped}"
    program.results.append(program.emit(text, shaped))
    return Focus()


def _add_consumer(program, produced, init_of):
    """A generic, tagged `consumer`, that may transpose, reduce or update `produced`."""
    rng, shaped = program.rng, produced.type
    rank, element = len(shaped.shape), shaped.element
    loops = list(range(rank))
    kept = rng.choice([loops, loops, loops, rng.sample(loops, rank), loops[:-1], loops[1:]])
    others = sorted(rng.sample(loops, rng.randint(0, rank)))

    def over(dims):
        shape, dynamic = (tuple(of[d] for d in dims) for of in (shaped.shape, shaped.dynamic))
        return replace(shaped, shape=shape, dynamic=dynamic)

    other = produced if others == loops and program.chance(0.3) else operand(program, over(others))
    accumulates = len(kept) < rank or program.chance(0.2)
    init = operand(program, over(kept)) if accumulates else init_of(over(kept))
    init = produced if kept == loops and program.chance(0.15) else init
    maps = listed(affine_map(rank, (f"d{d}" for d in dims)) for dims in (loops, others, kept))
    kinds = listed('"parallel"' if d in kept else '"reduction"' for d in loops)
    text = (
        f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
        f"ins({produced}, {other} : {shaped}, {other.type}) outs({init} : {init.type}) "
        f"attrs = {{consumer}} {{\n^bb0(%x: {element}, %y: {element}, %old: {element}):\n"
        f"%z = {arithmetic('sub', element)} %x, %y : {element}\n"
        f"%sum = {arithmetic('add', element)} %old, %z : {element}\n"
    )
    if not accumulates:
        text = text[: text.index("%sum")]
    text += f"linalg.yield {'%sum' if accumulates else '%z'} : {element}\n}} -> RESULTS"
    return program.destination_op(text, [init])[0]


def consumed(program):
    """The focus, and one or two consumers of its result."""
    program.buffers = False
    focus = program.rng.choice([generic.generic] * 3 + [named.contraction, named.simple])(program)

    def init_of(shaped):
        return program.argument(shaped) if program.chance(0.5) else empty(program, shaped)

    for _ in range(program.rng.choice([1, 1, 2])):
        produced = program.results[-1]
        if program.chance(0.7):
            program.results.pop()
        program.results.append(_add_consumer(program, produced, init_of))
    return focus


def consumed_in_place(program):
    """A consumer of a value that is computed in a tensor.empty."""
    program.buffers = False
    shaped = program.shaped("i32", *pick_extents(program, program.rng.randint(0, 3)))
    source, scratch = operand(program, shaped), empty(program, shaped)
    operands = f"ins({source}, {source} : {shaped}, {shaped}) outs({scratch} : {shaped})"
    produced = Value(program.emit(f"linalg.mul {{focus}} {operands} -> {shaped}").name, shaped)
    program.results += [produced] * program.chance(0.3)
    program.results.append(_add_consumer(program, produced, program.argument))
    return Focus(kinds="p" * len(shaped.shape), bounds=shaped.shape, elements=("i32",) * 3)
