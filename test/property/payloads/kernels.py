"""Payloads for the GPU twins: a forall over blocks, whose phases pass numbers through memory.

They are free of races as written, and hold integers, so any difference is the schedule's.
"""

from contextlib import nullcontext
from math import prod

from payloads.kernel_writer import LENGTH, Buffer, Kernel, mapping
from payloads.program import listed

LAUNCH = """%zero = arith.constant 0 : index
%one = arith.constant 1 : index
gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
           threads(%tx, %ty, %tz) in (%sx = %one, %sy = %one, %sz = %one) {"""


def by_threads(k):
    with k.threads()[0] as thread:
        k.update(thread, *k.pair(), k.rng.random() < 0.7)


def by_lanes(k):
    counts = k.rng.choice([[3], [8], [32], [2, 4]])
    with k.forall(counts, mapping(k.rng, "lane", len(counts))) as lane:
        k.update(lane, *k.pair(), k.rng.random() < 0.7)


def by_warps(k):
    """Outside a forall over lanes the body is collective, so repeating it must be harmless."""
    worker = k.rng.choice(["warp", "warp", "warpgroup"])
    counts = k.rng.choice([[1], [2], [1, 2], [2, 1]] + [[3], [2, 2]] * (worker == "warp"))
    with k.forall(counts, mapping(k.rng, worker, len(counts))) as warp:
        if k.rng.random() < 0.3:
            return k.update(warp, *k.pair(), reads_target=False)
        with k.forall([k.rng.choice([5, 32])], mapping(k.rng, "lane", 1)) as lane:
            k.update(k.affine("d0 * 32 + d1", warp, lane), *k.pair())


def with_scratch(k):
    """Each iteration passes its number through a buffer of its own."""
    source, target = k.pair()
    with k.threads()[0] as thread:
        scratch, zero = k.allocate(k.rng.choice(["private"] * 3 + ["shared"]), length=2), k.index(0)
        k.store(k.load(source, thread), scratch, zero)
        k.store(k.load(scratch, zero), target, thread)


def ping_pong(k):
    """The two halves of one buffer take turns, and the numbers leave it in the same forall."""
    target = k.rng.choice(k.buffers)
    halves = k.allocate(k.rng.choice(["shared", "shared", "private"]))
    k.copy(k.inputs[0], halves)
    with k.loop():
        turn, (forall, count) = k.counters[-1], k.threads()
        with forall as thread:
            theirs = k.affine(f"(d0 + 1) mod {max(count, 1)} + d1 mod 2 * 64", thread, turn)
            value = k.mix(k.load(halves, theirs), k.load(target, thread))
            k.store(value, halves, k.affine("d0 + (d1 + 1) mod 2 * 64", thread, turn))
            k.store(value, target, thread)


def _add_vector(k, source, index, target, place, width):
    kind, padding = f"vector<{width}xi32>", k.scalars[0]
    tail = "{in_bounds = [true]}"

    def read(buffer, index, tail):
        text = f"vector.transfer_read {buffer.at(index)}, {padding} {tail} : {buffer.type}, {kind}"
        return k.value(text)

    value = k.mix(read(target, place, tail), read(source, index, ""), kind)
    k.lines.append(
        f"vector.transfer_write {value}, {target.at(place)} {tail} : {kind}, {target.type}"
    )


def accumulated(k):
    """Each thread sums vectors in a loop of its own. Reads may pass the end of the row."""
    (source, target), width = k.pair(), k.rng.choice([1, 2])
    source = k.rng.choice([source, *k.inputs])
    with k.threads()[0] as thread, k.loop("{sums}") as counter:
        a, b = k.rng.choice([0, 1, 1]), k.rng.choice([0, 1, 2, -1])
        shift = k.rng.choice([8, 9, LENGTH - 24])
        index = k.affine(f"d0 * {a} + d1 * {b} + {shift}", thread, counter)
        _add_vector(k, source, index, target, k.affine(f"d0 * {width}", thread), width)


def staged(k):
    """A loop whose threads fill a buffer together, and then each add from it to their sums."""
    source, target = k.pair()
    tile = k.rng.choice([buffer for buffer in k.buffers if buffer != target])
    with k.loop():
        with k.threads()[0] as thread:
            k.update(thread, source if source != tile else target, tile, reads_target=False)
        with k.threads()[0] as thread:
            _add_vector(k, tile, k.spread(thread), target, thread, 1)


def serial(k):
    """Code between the foralls."""
    (source, target), how = k.pair(), k.rng.randrange(5)
    index = k.index(k.rng.randrange(4))
    if how == 0:
        k.copy(source, target)
    elif how == 1:
        k.update(index, source, target)
    elif how == 2:
        with k.loop() as counter:
            k.update(counter, source, target)
    else:
        k.scalars.append(k.load(target, k.spread(index)))


def looped(k):
    with k.loop():
        _add_phases(k, k.rng.randint(1, 2))


def conditional(k):
    """On the block's number, on a loop's counter, or on the data."""
    if k.rng.random() < 0.6:
        bit = k.value(f"arith.index_cast {k.rng.choice(k.counters)} : index to i32")
    else:
        bit = k.load(k.rng.choice(k.buffers), k.index(k.rng.randrange(4)))
    with k.region(f"scf.if {k.value(f'arith.trunci {bit} : i32 to i1')}"):
        _add_phases(k, 1)
    if k.rng.random() < 0.4:
        k.lines.pop()
        with k.region("} else"):
            _add_phases(k, 1)


def recycled(k):
    """A buffer that each iteration overwrites first: a shared one, or one to multibuffer."""
    source, is_inside = k.pair()[0], k.is_launched or k.rng.random() < 0.4
    tile = None if is_inside else k.allocate("private", "alloc")
    branch = k.region(f"scf.if {k.value('arith.constant true')}") if is_inside else nullcontext()
    with k.loop(), branch:
        local = tile or k.allocate("shared")
        k.copy(source, local)
        with k.threads()[0] as thread:
            k.update(thread, local, k.rng.choice(k.buffers))
    if tile:
        k.lines.append(f"memref.dealloc {tile.name} : {tile.type}")


PHASES = {
    by_threads: 6,
    by_lanes: 1,
    by_warps: 2,
    with_scratch: 1,
    ping_pong: 1,
    accumulated: 3,
    staged: 2,
    serial: 5,
    looped: 2,
    conditional: 2,
    recycled: 2,
}


def _add_phases(k, count):
    def admits(phase):
        if phase in (looped, conditional, recycled):
            return len(k.counters) < 3 and len(k.lines) < 150
        return not k.regular or phase not in (by_warps, by_lanes)

    choices = list(filter(admits, PHASES))
    for phase in k.rng.choices(choices, [PHASES[phase] for phase in choices], k=count):
        phase(k)


def _wrap_in_launch(k, buffer):
    """One thread runs it all. It may go on to change what the first block wrote."""
    if k.rng.random() < 0.2:
        k.store(k.number(), buffer, "%zero")
    k.lines = [LAUNCH, *k.lines, "gpu.terminator", "}"]


def phased_kernel(rng):
    k = Kernel(rng)
    grid = rng.choice([[1], [2], [3], [2, 2], [1, 3], [2, 1, 2]])
    kind = f"memref<{prod(grid)}x{LENGTH}xi32>"
    names = ["%in", "%other", "%a", "%b", "%last"]
    with k.forall(grid, mapping(rng, "block", len(grid))) as block:
        *k.inputs, a, b, last = (Buffer(name, kind, block) for name in names)
        k.counters, k.scalars, k.buffers = [block], [k.number()], [a, b]
        local = k.allocate(rng.choice(["shared"] * 15 + ["private"]))
        k.copy(k.inputs[1], local)
        k.buffers += [local] * 2
        _add_phases(k, rng.randint(1, 3))
        if k.regular:
            rng.choice([accumulated, accumulated, staged])(k)
        k.copy(local, last)
    if k.is_launched:
        _wrap_in_launch(k, Buffer("%a", kind, "%zero"))
    return _function(listed(f"{name}: {kind}" for name in names), k.lines)


def product_on_buffers(rng):
    """A matmul for the schedule to tile, promote and map."""
    m, n, k = (rng.choice([4, 8, 8, 12, 16, 7, 13]) for _ in range(3))
    a, b, c = (f"memref<{rows}x{columns}xi32>" for rows, columns in ((m, k), (k, n), (m, n)))
    product = f"linalg.matmul {{focus}} ins(%a, %b : {a}, {b}) outs(%c : {c})"
    return _function(f"%a: {a}, %b: {b}, %c: {c}", [product])


def _function(arguments, lines):
    return "\n".join([f"func.func @f({arguments}) {{", *lines, "return", "}", ""])
