"""Loops that allocate, at fixed or varying sizes, and transfers that may be redundant."""

from case import Focus
from payloads.loops import Counter

ROW = "memref<8xi32>"
CONSTANTS = [f"%c{n} = arith.constant {n} : index" for n in range(7)] + [
    "%true = arith.constant true",
    "%seven = arith.constant 7 : i32",
]
HELPERS = f"""memref.global "private" @row : {ROW} = dense<1>
func.func @show(%m: {ROW}) {{
  %x = affine.load %m[2] : {ROW}
  vector.print %x : i32
  return
}}
func.func @keep(%m: {ROW}, %table: memref<{ROW}>) {{
  memref.store %m, %table[] : memref<{ROW}>
  return
}}
func.func @free(%m: {ROW}) {{
  memref.dealloc %m : {ROW}
  return
}}
func.func @bump() {{
  %m = memref.get_global @row : {ROW}
  %x = affine.load %m[2] : {ROW}
  %y = arith.addi %x, %x : i32
  affine.store %y, %m[3] : {ROW}
  return
}}"""


def counting_loop(program, carried=""):
    """The head of a loop that is the focus, and the line that defines its counter %n."""
    counter = Counter(program)
    cast = {"index": "index_cast", "i8": "extsi", "i32": "bitcast", "i64": "trunci"}[counter.type]
    return [counter.head("%i", carried), f"%n = arith.{cast} %i : {counter.type} to i32"]


def allocating_loop(program):
    """Each iteration fills a new buffer, and may then look at that of the one before."""
    rng = program.rng
    program.globals.append(HELPERS)
    fate = rng.choice(["none", "none", "freed", "freed", "callee frees", "stored", "kept", "yield"])
    allocator = rng.choice(["alloc", "alloca"]) if fate == "none" else "alloc"
    branch = f"{{ scf.yield %new : {ROW} }}"
    name = rng.choice(
        [
            f"memref.cast %new : {ROW} to {ROW}",
            f"arith.select %true, %new, %new : {ROW}",
            f"scf.if %true -> {ROW} {branch} else {branch}",
        ]
    )
    ending = {
        "none": [],
        "freed": [f"memref.dealloc {rng.choice(['%new', '%new', '%name'])} : {ROW}"],
        "callee frees": [f"func.call @free(%name) : ({ROW}) -> ()"],
        "stored": [f"memref.store %name, %table[] : memref<{ROW}>"],
        "kept": [f"func.call @keep(%name, %table) : ({ROW}, memref<{ROW}>) -> ()"],
        "yield": [],
    }[fate]
    head = counting_loop(program, f"iter_args(%old = %first) -> ({ROW})")
    loop = [
        f"%last = {head[0]}",
        head[1],
        f"%new = memref.{allocator}() : {ROW}",
        f"linalg.fill ins(%n : i32) outs(%new : {ROW})",
        f"%name = {name}",
        f"%stored = memref.load %table[] : memref<{ROW}>",
        *(f"func.call @show({m}) : ({ROW}) -> ()" for m in ("%name", "%old", "%stored")),
        *ending,
        f"scf.yield {'%name' if fate == 'yield' else '%first'} : {ROW}",
        "} {focus}",
    ]
    program.lines += [
        *CONSTANTS,
        f"%first = memref.get_global @row : {ROW}",
        f"%table = memref.alloca() : memref<{ROW}>",
        f"memref.store %first, %table[] : memref<{ROW}>",
        *(["affine.for %twice = 0 to 2 {", *loop, "}"] if program.chance(0.3) else loop),
    ]
    return Focus()


def _access(program, names, depth):
    """The lines of one statement that reads or writes some of `names`."""
    rng, vector = program.rng, "vector<2xi32>"
    memref, at, result = rng.choice(names), f"%c{rng.choice([2, 2, 2, 3, 4])}", program.fresh()
    form = rng.choice(["write"] * 6 + ["read"] * 4 + ["store", "call", "bump", "masked", "nest"])
    write = (
        f"vector.transfer_write {result}, {memref}[{at}] {{in_bounds = [true]}} : {vector}, {ROW}"
    )
    constant = f"{result} = arith.constant dense<{rng.sample(range(99), 2)}> : {vector}"
    if form == "write":
        return [constant, write]
    if form == "masked":
        return [constant, f"vector.mask %half {{ {write} }} : vector<2xi1>"]
    if form == "read":
        read = f"vector.transfer_read {memref}[{at}], %seven {{in_bounds = [true]}}"
        return [f"{result} = {read} : {ROW}, {vector}", f"vector.print {result} : {vector}"]
    if form == "call":
        return [f"func.call @show({memref}) : ({ROW}) -> ()"]
    if form == "bump":
        return ["func.call @bump() : () -> ()"]
    if form == "store" or depth == 2:
        return [f"memref.store %seven, {memref}[{at}] : {ROW}"]
    head = rng.choice([f"scf.if {program.scalar(rng.randrange(2), 'i1')} {{", None])
    head = head or f"affine.for {result} = 0 to {rng.randrange(3)} {{"
    return [head, *_accesses(program, names, depth + 1), "}"]


def _accesses(program, names, depth=0):
    count = program.rng.randint(1, 3) if depth else program.rng.randint(3, 8)
    return [line for _ in range(count) for line in _access(program, names, depth)]


def redundant_transfers(program):
    """Vectors go to and from a few buffers, each of which may have several names."""
    program.globals.append(HELPERS)
    argument = program.argument(program.shaped("i32", [8]))
    program.results.append(argument)
    families = [["%local"], ["%local", "%cast"], ["%local", "%either", argument], ["%g", "%again"]]
    names = program.rng.choice([*families, [argument]])
    zeros = "vector.transfer_write %zeros, %local[%c0] : vector<8xi32>, memref<8xi32>"
    program.lines += [
        *CONSTANTS,
        "%half = vector.create_mask %c1 : vector<2xi1>",
        "%zeros = arith.constant dense<0> : vector<8xi32>",
        f"%local = memref.{program.rng.choice(['alloc', 'alloca'])}() : {ROW}",
        zeros,
        f"%cast = memref.cast %local : {ROW} to {ROW}",
        *[f"%either = arith.select %true, %local, {argument} : {ROW}"] * ("%either" in names),
        *(f"{name} = memref.get_global @row : {ROW}" for name in ("%g", "%again")),
    ]
    head = counting_loop(program)
    program.lines += [*_accesses(program, names, 1), *head, *_accesses(program, names), "} {focus}"]
    return Focus()


def _varying(program):
    """The heads of two loops, and in them two sizes, %s and %t, that are positive."""
    rng = program.rng

    def number(value):
        return program.scalar(value) if program.chance(0.3) else f"%c{value}"

    def size():
        return rng.choice(
            [
                f"{op} affine_map<(i, j) -> ({expression})>(%i, %j)"
                for op, expression in [
                    ("affine.apply", "i + 1"),
                    ("affine.apply", "5 - i"),
                    ("affine.apply", "i + j + 1"),
                    ("affine.apply", "i floordiv 2 + 1"),
                    ("affine.apply", "i mod 3 + 1"),
                    ("affine.min", "3, 5 - i"),
                    ("affine.max", "2, j"),
                ]
            ]
            + [f"arith.addi {number(2)}, %c1 : index", "arith.addi %j, %c2 : index"]
        )

    return [
        f"scf.for %j = %c0 to {number(rng.randrange(3))} step %c1 {{",
        f"scf.for %i = {number(rng.randrange(2))} to {number(rng.randrange(6))} step %c1 {{",
        f"%s = {size()}",
        f"%t = {size()}",
        "%n = arith.index_cast %i : index to i32",
    ]


def varying_alloca(program):
    """The last element of the first column is marked, and found again in some way."""
    plain, strided = "memref<?x?xi32>", "memref<?xi32, strided<[?]>>"
    program.globals.append(
        f"func.func @at(%m: {plain}, %row: index) -> i32 {{\n"
        f"%x = affine.load %m[symbol(%row), 0] : {plain}\nreturn %x : i32\n}}"
    )
    reads = [
        [f"%x = memref.load %m[%last, %c0] : {plain}"],
        [f"%x = func.call @at(%m, %last) : ({plain}, index) -> i32"],
        [
            f"%column = memref.subview %m[0, 0] [%s, 1] [1, 1] : {plain} to {strided}",
            f"%x = memref.load %column[%last] : {strided}",
        ],
        [
            f"%flat = memref.collapse_shape %m [[0, 1]] : {plain} into memref<?xi32>",
            "%place = arith.muli %last, %t : index",
            "%x = memref.load %flat[%place] : memref<?xi32>",
        ],
    ]
    program.lines += CONSTANTS
    program.lines += [
        *_varying(program),
        f"%m = memref.alloca(%s, %t) : {plain}",
        f"linalg.fill ins(%seven : i32) outs(%m : {plain})",
        "%last = arith.subi %s, %c1 : index",
        f"memref.store %n, %m[%last, %c0] : {plain}",
        *program.rng.choice(reads),
        f"%width = memref.dim %m, %c1 : {plain}",
        "vector.print %x : i32",
        "vector.print %width : index",
        "} {focus} }",
    ]
    return Focus()


def varying_tensor(program):
    rng, whole = program.rng, "tensor<?xi32>"
    source = program.argument(program.shaped("i32", [3], [program.chance(0.4)]))
    low, high = rng.choice([("%s", "%t"), ("1", "%t"), ("%s", "0")])
    pad = [
        f"%p = tensor.pad {source} low[{low}] high[{high}] {{",
        "^bb0(%at: index):",
        "%inner = arith.constant 9 : i32",
        f"tensor.yield {rng.choice(['%seven', '%n', '%inner'])} : i32",
        f"}} : {source.type} to {whole}",
    ]
    empty = [
        f"%e = tensor.empty(%s) : {whole}",
        f"%p = linalg.fill ins(%n : i32) outs(%e : {whole}) -> {whole}",
    ]
    program.lines += CONSTANTS
    program.lines += [
        *_varying(program),
        *rng.choice([pad, pad, empty]),
        f"%length = tensor.dim %p, %c0 : {whole}",
        "scf.for %k = %c0 to %length step %c1 {",
        f"%x = tensor.extract %p[%k] : {whole}",
        "vector.print %x : i32",
        "}",
        "} {focus} }",
    ]
    return Focus()


def copying(program):
    rng = program.rng
    shape = [rng.choice([1, 2, 3, 4, 6, 8]) for _ in range(rng.randint(1, 3))]
    element = rng.choice(["i8", "i32", "f16", "f64"])
    source, init = (program.argument(program.shaped(element, shape)) for _ in range(2))
    text = f"linalg.copy {{focus}} ins({source} : {source.type}) outs({init} : {init.type})"
    program.results += program.destination_op(f"{text} -> RESULTS", [init])
    return Focus(kinds="p" * len(shape), bounds=tuple(shape), static=True, elements=(element,) * 2)
