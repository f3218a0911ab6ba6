"""Random linalg.generic ops: their loops, indexing maps, element types and bodies.

None has undefined behaviour: every access is in bounds, no divisor is zero, and two iterations
write one element only along a reduction loop.
"""

from typing import NamedTuple

from payloads.operands import affine_map, arithmetic, empty, focus_on, operand, pick_extents
from payloads.program import COMPLEX, Value, is_float, listed, typed

ELEMENTS = ["i32"] * 7 + ["f32"] * 5 + ["i8", "i64", "f64", "index", COMPLEX]


class Index(NamedTuple):
    """One result of an indexing map, and the operand's dimension that it runs over."""

    text: str
    extent: int
    dynamic: bool


class Loops:
    """An iteration space, and ways to index operands with it."""

    def __init__(self, program, kinds):
        self.program, self.kinds = program, kinds
        self.extents, self.dynamic = pick_extents(program, len(kinds))
        self.oddness = program.rng.choice([0, 0, 0.25]) if 0 not in self.extents else 0

    def plain(self, dims):
        indices = [Index(f"d{d}", self.extents[d], self.dynamic[d]) for d in dims]
        if self.program.chance(0.4):
            self.program.rng.shuffle(indices)
        return indices

    def _harder(self, index, injective):
        d, n, dynamic = index
        forms = [(f"{n - 1} - {d}", n), (f"{d} * 2", 2 * n), (f"{d} + 1", n + 1)]
        if not injective:
            [other] = self.plain([self.program.rng.randrange(len(self.kinds))])
            if self.program.chance(0.1):
                return other
            forms += [(f"{d} mod 2", 2), (f"{d} floordiv 2", n), (f"{d} ceildiv 2", n)]
            forms += [(f"{d} * {k} + {other.text}", (n - 1) * k + other.extent) for k in (1, 2)]
        return Index(*self.program.rng.choice(forms), dynamic)

    def odd(self, indices, injective):
        """Replaces some of the plain `indices` with harder ones, and may add a constant."""
        chance, rng = self.program.chance, self.program.rng
        result = [self._harder(i, injective) if chance(self.oddness) else i for i in indices]
        if chance(self.oddness / 2):
            at = rng.randint(0, 1)
            result.insert(
                rng.randint(0, len(result)), Index(str(at), at + rng.randint(1, 2), False)
            )
        return result

    def shaped(self, element, indices):
        return self.program.shaped(
            element, [i.extent for i in indices], [i.dynamic for i in indices]
        )


class Body:
    """The ops of a generic's region, all on one element type."""

    def __init__(self, program, loops, element):
        self.program, self.loops, self.element, self.lines = program, loops, element, []
        self.is_integer = not is_float(element) and element != COMPLEX

    def emit(self, text):
        return self.program.emit(text, self.element, self.lines)

    def binary(self, name, left, right):
        name = arithmetic(name, self.element) if name in ("add", "sub", "mul") else f"arith.{name}"
        return self.emit(f"{name} {left}, {right} : {self.element}")

    def constant(self, number):
        where = self.lines if self.program.chance(0.5) else None
        return self.program.constant(number, self.element, where)

    def widen(self, value):
        if value.type == self.element:
            return value
        cast = self.program.rng.choice(
            ["extsi", "extui"] if self.is_integer else ["sitofp", "uitofp"]
        )
        return self.emit(f"arith.{cast} {value} : {value.type} to {self.element}")

    def index(self):
        dim = self.program.rng.randrange(len(self.loops.kinds))
        return self.emit(f"linalg.index {dim} : index")

    def index_as_element(self):
        index = self.index()
        if self.element == "index":
            return index
        if self.is_integer:
            return self.emit(f"arith.index_cast {index} : index to {self.element}")
        number = self.emit(f"arith.index_cast {index} : index to i32")
        return self.emit(f"arith.sitofp {number} : i32 to {self.element}")

    def gather(self):
        """An element of a table outside the op, at positions made of loop indices."""
        program, top = self.program, max(self.loops.extents)

        def position():
            form = program.rng.choice(["plain", "plain", "sum", "constant", "reversed"])
            if form == "sum":
                return self.emit(f"arith.addi {self.index()}, {self.index()} : index")
            if form == "reversed":
                return self.emit(f"arith.subi {program.constant(top)}, {self.index()} : index")
            return self.index() if form == "plain" else program.constant(0)

        rank = program.rng.randint(1, 2)
        table = program.argument(program.shaped(self.element, [2 * top + 1] * rank))
        read = "memref.load" if program.buffers else "tensor.extract"
        return self.emit(
            f"{read} {table}[{listed(position() for _ in range(rank))}] : {table.type}"
        )

    def term(self, inputs, divisor):
        """A value computed from the inputs alone."""
        program, rng = self.program, self.program.rng
        values = [self.widen(value) for value in inputs if not program.chance(0.04)]
        if program.chance(0.15) or not values:
            values.append(
                self.constant(2) if program.chance(0.6) else program.scalar(3, self.element)
            )
        if self.loops.kinds and self.element != COMPLEX:
            values += [self.index_as_element()] if program.chance(0.2) else []
            values += [self.gather()] if program.chance(0.1) else []
        result = values[0]
        for value in values[1:]:
            result = self.binary(rng.choice(["mul", "mul", "add", "sub"]), result, value)
        if divisor:
            names = ["divsi", "remsi", "divui", "ceildivsi"] if self.is_integer else ["divf"]
            result = self.binary(rng.choice(names), result, divisor)
        return result

    def combine(self, old, term):
        """Folds `term` into the init's element, in most cases as a proper reduction."""
        rng, names = self.program.rng, ["add"] * 6 + ["sub", "in order"]
        if self.is_integer:
            names += ["mul", "maxsi", "minsi", "maxui", "minui", "andi", "ori", "xori"]
        elif is_float(self.element):
            names += ["mul", "maximumf", "minimumf", "maxnumf", "minnumf"]
        name = rng.choice(names)
        if name != "in order":
            return self.binary(name, *rng.sample([old, term], 2))
        if not self.is_integer:
            return self.binary("sub", term, old)
        return self.binary("add", self.binary("mul", old, self.constant(3)), term)


def _input_indices(loops, outputs):
    """Indices of some inputs, such that each loop indexes some operand directly."""
    program, dims = loops.program, range(len(loops.kinds))
    inputs = [
        loops.odd(loops.plain(d for d in dims if program.chance(0.8)), injective=False)
        for _ in range(program.rng.choice([0, 1, 1, 1, 1, 2, 2, 2]))
    ]
    known = {index.text for indices in inputs + outputs for index in indices}
    if any(f"d{d}" not in known for d in dims):
        inputs.append(loops.plain(dims))
    return inputs


def generic(program, reduces=None):
    rng = program.rng
    reduces = program.chance(0.5) if reduces is None else reduces
    rank = rng.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4][reduces:])
    kinds = [rng.choice("ppr" if reduces else "p") for _ in range(rank)]
    if reduces and "r" not in kinds:
        kinds[rng.choice([-1, 0])] = "r"
    loops = Loops(program, "".join(kinds))
    element = rng.choice(ELEMENTS)
    body = Body(program, loops, element)

    parallel = [d for d in range(rank) if kinds[d] == "p"]
    outputs = [loops.odd(loops.plain(parallel), True) for _ in range(1 + program.chance(0.15))]
    inputs = _input_indices(loops, outputs)
    narrow = ["i8"] * (element in ("i32", "i64", "f32"))
    ins = [operand(program, loops.shaped(rng.choice([element] * 6 + narrow), i)) for i in inputs]
    if divides := element != COMPLEX and program.chance(0.1):
        inputs.append(loops.plain(range(rank)))
        ins.append(program.argument(loops.shaped(element, inputs[-1]), [1, 2, 4]))
    arguments = [Value(program.fresh(), value.element) for value in ins]

    inits, olds, yielded = [], [], []
    for indices in outputs:
        shaped, old = loops.shaped(element, indices), Value(program.fresh(), element)
        reads = program.chance(0.95 if reduces else 0.25)
        is_whole = not reads and not reduces and not loops.oddness
        is_empty = is_whole and not program.buffers and program.chance(0.5)
        inits.append(empty(program, shaped) if is_empty else operand(program, shaped))
        if not is_empty and not program.buffers and program.chance(0.1):
            program.results.append(inits[-1])
        term = body.term(arguments[: len(ins) - divides], arguments[-1] if divides else None)
        olds.append(old)
        yielded.append(body.combine(old, term) if reads else term)

    maps = listed(affine_map(rank, (i.text for i in indices)) for indices in inputs + outputs)
    iterators = listed('"parallel"' if kind == "p" else '"reduction"' for kind in kinds)
    lines = [
        f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}",
        f"ins({typed(ins)})" if ins else "",
        f"outs({typed(inits)}) attrs = {{focus}} {{",
        f"^bb0({listed(f'{value}: {value.type}' for value in arguments + olds)}):",
        *body.lines,
        f"linalg.yield {typed(yielded)}",
        "} -> RESULTS",
    ]
    program.results += program.destination_op("\n".join(lines), inits)
    return focus_on(program, loops.kinds, loops.extents, ins + inits, len(inits))


def reduction(program):
    return generic(program, reduces=True)
