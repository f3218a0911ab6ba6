"""Ops that move data and are not structured: pad, pack, unpack, slices, and loops over slices."""

from dataclasses import replace

from case import Focus
from payloads.operands import empty, focus_on, operand, pad, pick_extents, slice_of


def _some_type(program, max_rank=3):
    extents, dynamic = pick_extents(program, program.rng.randint(1, max_rank))
    return program.shaped(program.rng.choice(["i32", "f32"]), extents, dynamic)


def padding(program):
    inner = _some_type(program)
    low = [program.rng.choice([0, 0, 0, 1, 2]) for _ in inner.shape]
    high = [program.rng.choice([0, 1, 2]) for _ in inner.shape]
    outer = replace(inner, shape=tuple(map(sum, zip(inner.shape, low, high, strict=True))))
    if program.chance(0.5):
        outer = outer.static()
    low, high = (
        [program.scalar(n) if hidden else n for n, hidden in zip(side, inner.dynamic, strict=True)]
        if program.chance(0.3)
        else side
        for side in (low, high)
    )
    source = operand(program, inner)
    result = pad(program, source, low, high, outer, "focus")
    if program.chance(0.3):
        whole, where = slice_of(program, outer)
        into = program.argument(whole)
        program.results.append(
            program.emit(
                f"tensor.insert_slice {result} into {into}{where} : {outer} into {whole}", whole
            )
        )
    else:
        program.results.append(result)
    return focus_on(program, "p" * len(low), outer.shape, [source, result])


def insertion(program):
    part = _some_type(program)
    whole, where = slice_of(program, part)
    source, into = operand(program, part), operand(program, whole)
    text = f"tensor.insert_slice {source} into {into}{where} {{focus}} : {part} into {whole}"
    program.results.append(program.emit(text, whole))
    return focus_on(program, "p" * len(part.shape), part.shape, [source, into])


def packing(program):
    """A linalg.pack or a linalg.unpack."""
    rng, plain = program.rng, _some_type(program, max_rank=2)
    rank = len(plain.shape)
    tiled = rng.sample(range(rank), rng.randint(1, rank))
    tiles = [rng.choice([1, 2, 2, 3, 4]) for _ in tiled]
    order = rng.sample(range(rank), rank)
    tile_of = dict(zip(tiled, tiles, strict=True))
    outer = [-(-plain.shape[d] // tile_of.get(d, 1)) for d in order]
    dynamic = [plain.dynamic[d] for d in order] + [False] * len(tiles)
    packed = program.shaped(plain.element, outer + tiles, dynamic)
    layout = f"outer_dims_perm = {order} inner_dims_pos = {tiled} inner_tiles = {tiles}"

    if program.chance(0.5):
        source, into, name, inner = operand(program, packed), empty(program, plain), "unpack", tiles
    else:
        source, into, name, inner = operand(program, plain), empty(program, packed), "pack", []
        if any(plain.shape[d] % tile for d, tile in tile_of.items()) or program.chance(0.3):
            filler = program.constant(7, plain.element)
            layout = f"padding_value({filler} : {plain.element}) {layout}"
    text = f"linalg.{name} {source} {layout} into {into} {{focus}} : {source.type} -> {into.type}"
    program.results.append(program.emit(text, into.type))
    more = {"shrinks": False, "inner_tiles": tuple(inner)}
    return focus_on(program, "p" * rank, outer, [source, into], **more)


def sliced_loop(program):
    """A loop that copies slices of a produced tensor, with an offset and a stride."""
    rng, program.chaining = program.rng, 0.8
    trips, size, stride = rng.randint(1, 3), rng.randint(1, 3), rng.choice([1, 1, 2])
    whole = program.shaped("i32", [trips * size * stride, rng.randint(1, 3)])
    copy = replace(whole, shape=(trips * size, whole.shape[1]))
    drops_rows = size == 1 and program.chance(0.5)
    part = program.shaped("i32", [size, whole.shape[1]][drops_rows:])
    source, init = operand(program, whole), operand(program, copy)
    sizes = f"[{size}, {whole.shape[1]}]"
    body = [
        f"%from = affine.apply affine_map<(i) -> (i * {size * stride})>(%i)",
        f"%to = affine.apply affine_map<(i) -> (i * {size})>(%i)",
        f"%part = tensor.extract_slice {source}[%from, 0] {sizes} [{stride}, 1]",
        f"  : {whole} to {part}",
    ]
    insert = f"%part into %into[%to, 0] {sizes} [1, 1] : {part} into {copy}"
    if program.chance(0.5):
        head = f"scf.forall (%i) in ({trips}) shared_outs(%into = {init})"
        body.append(f"scf.forall.in_parallel {{ tensor.parallel_insert_slice {insert} }}")
    else:
        zero, end, one = (program.constant(n) for n in (0, trips, 1))
        head = f"scf.for %i = {zero} to {end} step {one} iter_args(%into = {init})"
        body += [f"%next = tensor.insert_slice {insert}", f"scf.yield %next : {copy}"]
    text = "\n".join([f"{head} -> ({copy}) {{", *body, "} {loop}"])
    program.results.append(program.emit(text, copy))
    return Focus(loop="loop", producers=tuple(reversed(program.producers)))


def loop_with_effects(program):
    """A loop that uses a load or an allocation from before it, and may write the same memory."""
    rng, shaped = program.rng, program.shaped("i32", [4])
    zero, one, four = (program.constant(n) for n in (0, 1, 4))
    first, second = program.argument(shaped), program.argument(shaped)
    if program.chance(0.3):
        scratch = program.emit(f"memref.alloc() {{producer}} : {shaped}")
        program.lines.append(f"memref.copy {first}, {scratch} : {shaped} to {shaped}")
        use = f"memref.load {scratch}[%i] : {shaped}"
    else:
        loaded = program.emit(f"memref.load {first}[{one}] {{producer}} : {shaped}")
        if program.chance(0.3):
            program.lines.append(
                f"memref.store {program.constant(9, 'i32')}, {first}[{one}] : {shaped}"
            )
        use = f"arith.addi {loaded}, {loaded} : i32"
    program.lines += [
        f"scf.for %i = {zero} to {four} step {one} {{",
        f"%x = {use}",
        f"memref.store %x, {rng.choice([first, second])}[%i] : {shaped}",
        "} {loop}",
    ]
    program.results += [first, second]
    return Focus(loop="loop", producers=("producer",))


def staged_copy(program):
    """A buffer that is filled, partly overwritten through a view, and then read whole."""
    rng, size = program.rng, program.rng.randint(1, 3)
    offset, stride = rng.choice([0, 0, 1]), rng.choice([1, 1, 2])
    part, whole = program.shaped("f32", [size]), program.shaped("f32", [8])
    view = f"memref<{size}xf32, strided<[{stride}], offset: {offset}>>"
    source, result = program.argument(part), program.argument(whole)
    zero, filler = program.constant(0), program.constant(7, "f32")
    padding = filler if program.chance(0.7) else program.constant(0, "f32")
    where = f"%stage[{offset}] [{size}] [{stride}]"
    program.lines += [
        f"%stage = memref.alloc() : {whole}",
        f"linalg.fill {{focus}} ins({filler} : f32) outs(%stage : {whole})",
        f"%view = memref.subview {where} : {whole} to {view}",
        f"memref.copy {source}, %view : {part} to {view}",
        f"%all = vector.transfer_read %stage[{zero}], {padding} : {whole}, vector<8xf32>",
        f"vector.transfer_write %all, {result}[{zero}] : vector<8xf32>, {whole}",
    ]
    program.results.append(result)
    return focus_on(program, "p", [8], [filler, result])
