"""A scratch buffer that a loop writes and reads, through every kind of user."""

from case import Focus
from payloads.loops import AffineCounter, Counter


def _write(program, shaped, source):
    """Ops that write %scratch, and whether they overwrite all of it."""
    store = f"memref.store %n, %scratch[%c1] : {shaped}"
    copy = f"memref.copy {source}, %scratch : {shaped} to {shaped}"
    return program.rng.choice(
        [([copy, store], True)] * 12
        + [
            ([f"linalg.fill ins(%n : i32) outs(%scratch : {shaped})"], True),
            ([store], False),
            (["%odd = arith.trunci %n : i32 to i1", f"scf.if %odd {{ {copy} }}"], False),
            (
                [
                    f"%old = memref.load %scratch[%c1] : {shaped}",
                    "vector.print %old : i32",
                    copy,
                    store,
                ],
                False,
            ),
        ]
    )


def _read(program, shaped):
    """Ops that define %x from element 1 of %scratch."""
    strided, source = "memref<2xi32, strided<[1], offset: 1>>", f": {shaped} to"
    recast = "memref.reinterpret_cast %scratch to offset: [1], sizes: [2], strides: [1]"
    views = [
        (f"memref.subview %scratch[1] [2] [1] {source}", strided, "%c0"),
        (f"memref.cast %scratch {source}", "memref<?xi32>", "%c1"),
        (f"memref.cast %scratch {source}", "memref<?xi32, strided<[?], offset: ?>>", "%c1"),
        (f"{recast} {source}", strided, "%c0"),
        ("arith.select %true, %scratch, %scratch :", shaped, "%c1"),
    ]
    if not shaped.dynamic[0]:
        expand = f"memref.expand_shape %scratch [[0, 1]] output_shape [2, 2] : {shaped} into"
        views.append((expand, "memref<2x2xi32>", "%c0, %c1"))
    form = program.rng.choice(["load"] * 3 + ["view"] * 5 + ["call", "yield", "vector"])
    if form == "view":
        text, view, position = program.rng.choice(views)
        return [f"%view = {text} {view}", f"%x = memref.load %view[{position}] : {view}"]
    if form == "call":
        program.globals.append(
            f"func.func @second(%m: {shaped}) -> i32 {{\n"
            f"%x = affine.load %m[1] : {shaped}\nreturn %x : i32\n}}"
        )
        return [f"%x = func.call @second(%scratch) : ({shaped}) -> i32"]
    if form == "yield":
        branch = f"{{ scf.yield %scratch : {shaped} }}"
        return [
            f"%view = scf.if %true -> {shaped} {branch} else {branch}",
            f"%x = memref.load %view[%c1] : {shaped}",
        ]
    if form == "vector":
        return [
            f"%pair = vector.transfer_read %scratch[%c0], %n : {shaped}, vector<2xi32>",
            "%x = vector.extract %pair[1] : i32 from vector<2xi32>",
        ]
    return [f"%x = memref.load %scratch[%c1] : {shaped}"]


def _scratch(program, allocator):
    shaped = program.shaped("i32", [4], [program.chance(0.15)])
    source = program.argument(shaped)
    counter = (AffineCounter if program.chance(0.1) else Counter)(program)
    head = counter.head("%i")
    cast = {"index": "index_cast", "i8": "extsi", "i32": "bitcast", "i64": "trunci"}[counter.type]
    writes, overwritten = _write(program, shaped, source)
    is_read_later = program.chance(0.1)
    attributes = "focus" + ", alignment = 64" * program.chance(0.3)

    lines = [
        "%c0 = arith.constant 0 : index",
        "%c1 = arith.constant 1 : index",
        "%true = arith.constant true",
        f"%scratch = {allocator}({program.dynamic_sizes(shaped)}) {{{attributes}}} : {shaped}",
    ]
    if not overwritten or is_read_later:
        lines.append(f"memref.copy {source}, %scratch : {shaped} to {shaped}")
    loop = [head, f"%n = arith.{cast} %i : {counter.type} to i32", *writes]
    loop += [*_read(program, shaped), "vector.print %x : i32", "}"]
    lines += ["affine.for %twice = 0 to 2 {", *loop, "}"] if program.chance(0.15) else loop
    if is_read_later:
        lines += [f"%last = memref.load %scratch[%c1] : {shaped}", "vector.print %last : i32"]
    if allocator == "memref.alloc" and program.chance(0.4):
        lines.append(f"memref.dealloc %scratch : {shaped}")
    program.lines += lines
    program.results.append(source)
    return Focus(overwritten=overwritten and not is_read_later)


def heap_scratch(program):
    return _scratch(program, "memref.alloc")


def stack_scratch(program):
    return _scratch(program, "memref.alloca")
