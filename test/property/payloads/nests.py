"""Nests of loops and pairs of loops, whose bodies load and store near the counters.

Every access is in bounds, and the iterations of a parallel loop do not conflict.
"""

from case import Focus
from payloads.loops import AffineCounter, Counter
from payloads.program import listed

SIDE = 10  # Of each square buffer.


class SmallCounter:
    """A range of indices that leaves room in a buffer for a shift, for either dialect."""

    type, is_small = "index", True

    def __init__(self, program, dialect):
        rng, self.program, self.dialect = program.rng, program, dialect
        self.low, self.step = rng.choice([0, 0, 0, 0, 1, 2]), rng.choice([1, 1, 1, 1, 2])
        self.high = rng.choice([-2, 0, 1, 2, 3, 4, 4, 5, 6, 6])
        self.bounds = [self._operand(n) for n in (self.low, self.high, self.step)]

    def _operand(self, number):
        if self.program.chance(0.15):
            return self.program.scalar(number)
        return self.program.constant(number) if self.dialect == "scf" else number

    def head(self, name, carried=""):
        low, high, step = self.bounds
        step = step if self.dialect == "scf" else self.step
        return f"{self.dialect}.for {name} = {low} to {high} step {step} {carried} {{"


class Body:
    """Statements over the counters and values that are in scope."""

    def __init__(self, program):
        shaped = program.shaped("i32", [SIDE, SIDE])
        self.buffers = [program.argument(shaped) for _ in range(program.rng.randint(1, 3))]
        program.results += self.buffers
        self.program, self.rng = program, program.rng
        self.lines, self.indices, self.values = [], [], [program.scalar(7, "i32")]

    def emit(self, text):
        return self.program.emit(text, lines=self.lines)

    def value(self):
        return self.rng.choice(self.values[-3:])

    def enter(self, name, counter):
        """Brings a counter into scope, as a value and as an index."""
        if counter.type != "index":
            name = self.emit(f"arith.index_cast {name} : {counter.type} to index")
        self.values.append(self.emit(f"arith.index_cast {name} : index to i32"))
        is_small = isinstance(counter, SmallCounter)
        modulus = self.program.constant(SIDE - 3)
        self.indices.append(
            name if is_small else self.emit(f"arith.remui {name}, {modulus} : index")
        )

    def _index(self, dim):
        program = self.program
        if not self.indices or program.chance(0.1):
            return program.constant(self.rng.randint(0, 2))
        index = self.indices[dim % len(self.indices)]
        index = self.rng.choice(self.indices) if program.chance(0.1) else index
        form = self.rng.choice(["d"] * 8 + ["d + 1", "d + 2", "6 - d", "d floordiv 2", "d mod 3"])
        if form == "d + 1":
            return self.emit(f"arith.addi {index}, {program.constant(1)} : index")
        return (
            index
            if form == "d"
            else self.emit(f"affine.apply affine_map<(d) -> ({form})>({index})")
        )

    def _place(self, buffer=None):
        """An element with room for one more after it, perhaps seen through a view of its row."""
        buffer, row, column = buffer or self.rng.choice(self.buffers), *map(self._index, (0, 1))
        if self.program.chance(0.8):
            return f"{buffer}[{row}, {column}]", buffer.type
        shaped = "memref<2xi32, strided<[1], offset: ?>>"
        view = self.emit(
            f"memref.subview {buffer}[{row}, {column}] [1, 2] [1, 1] : {buffer.type} to {shaped}"
        )
        return f"{view}[{self.program.constant(0)}]", shaped

    def load(self, buffer=None):
        place, shaped = self._place(buffer)
        self.values.append(self.emit(f"memref.load {place} : {shaped}"))

    def compute(self):
        name, other = self.rng.choice(["addi", "subi", "xori"]), self.rng.choice(self.values)
        self.values.append(self.emit(f"arith.{name} {self.value()}, {other} : i32"))

    def store(self):
        place, shaped = self._place()
        if self.program.chance(0.85):
            self.lines.append(f"memref.store {self.value()}, {place} : {shaped}")
            return
        pair = self.emit(f"vector.broadcast {self.value()} : i32 to vector<2xi32>")
        self.lines.append(f"vector.transfer_write {pair}, {place} : vector<2xi32>, {shaped}")

    def show(self):
        self.lines.append(f"vector.print {self.value()} : i32")

    def fill(self):
        self.load()
        self.compute()
        makers = [self.load, self.compute] * 2 + [self.store] * 6 + [self.show]
        for make in self.rng.choices(makers, k=self.rng.randint(1, 2)):
            make()

    def loop(self, counter, dialect, init, fill, tag=""):
        """Adds a loop, which carries `init` if there is one. `fill` gives what it yields."""
        name, carried, result = (self.program.fresh() for _ in range(3))
        head = counter.head(name, f"iter_args({carried} = {init}) -> (i32)" if init else "")
        self.lines.append(f"{result} = " * bool(init) + head)
        scope = len(self.indices), len(self.values)
        yielded = fill(name, carried if init else None)
        self.lines += [f"{dialect}.yield {yielded} : i32"] * bool(init) + [f"}} {tag}"]
        del self.indices[scope[0] :], self.values[scope[1] :]
        return result if init else None

    def accumulate(self, carried):
        """The next value of `carried`: mostly a reduction."""
        if not carried or self.program.chance(0.1):
            return self.rng.choice([carried, self.value()])
        name = self.rng.choice(["addi", "addi", "muli", "maxsi", "xori", "subi"])
        return self.emit(f"arith.{name} {self.value()}, {carried} : i32")

    def finish(self, *results):
        self.lines += (f"vector.print {result} : i32" for result in results if result)
        self.program.lines += self.lines
        return Focus()


def _counter(program, dialect, wild):
    if not program.chance(wild):
        return SmallCounter(program, dialect)
    return Counter(program) if dialect == "scf" else AffineCounter(program)


def _init(body):
    return body.value() if body.program.chance(0.5) else None


def perfect_nest(program):
    body, dialect = Body(program), program.rng.choice(["scf", "scf", "affine"])
    wild = program.rng.choice([0, 0.7 if dialect == "scf" else 0.2])
    counters = [_counter(program, dialect, wild) for _ in range(program.rng.choice([2, 2, 3]))]
    names, carriers = [], []

    def fill(name, carried):
        names.append(name)
        carriers.extend([carried] * bool(carried))
        if len(names) < len(counters):
            init = _init(body) if program.chance(0.1) else carried
            return body.loop(counters[len(names)], dialect, init, fill) or carried
        for each in zip(names, counters, strict=True):
            body.enter(*each)
        body.values += carriers * program.chance(0.1)
        body.fill()
        return body.accumulate(carried)

    return body.finish(body.loop(counters[0], dialect, _init(body), fill, "{focus}"))


def imperfect_nest(program):
    body, dialect = Body(program), program.rng.choice(["scf", "affine"])
    outer = _counter(program, dialect, 0.25)

    def fill_inner(counter):
        def fill(name, carried):
            body.enter(name, counter)
            body.fill()
            return body.accumulate(carried)

        return fill

    def fill(name, carried):
        body.enter(name, outer)
        for _ in range(program.rng.choice([1, 1, 2])):
            if program.chance(0.3):
                body.fill()
            inner, passes = SmallCounter(program, dialect), carried and program.chance(0.5)
            result = body.loop(
                inner, dialect, carried if passes else _init(body), fill_inner(inner)
            )
            carried = result if passes else carried
            body.values += [result] * bool(result and not passes)
        if program.chance(0.3):
            body.fill()
        return carried if program.chance(0.4) else body.accumulate(carried)

    return body.finish(body.loop(outer, dialect, _init(body), fill, "{focus}"))


def _parallel(body, op, counters, tag):
    """Each iteration writes an element of its own, and reads from other buffers."""
    names = [body.program.fresh() for _ in counters]
    low, high, step = (f"({listed(c.bounds[part] for c in counters)})" for part in range(3))
    body.lines.append(f"scf.{op} ({listed(names)}) = {low} to {high} step {step} {{")
    for each in zip(names, counters, strict=True):
        body.enter(*each)
    written = body.rng.choice(body.buffers)
    for other in body.buffers:
        if other != written:
            body.load(other)
            body.compute()
    corner = [*names, *[body.program.constant(1)] * 2][:2]
    body.lines.append(f"memref.store {body.value()}, {written}[{listed(corner)}] : {written.type}")
    body.lines.append(f"}} {{{tag}}}")
    del body.indices[:], body.values[1:]


def _parallel_counters(program, ranks):
    return [SmallCounter(program, "scf") for _ in range(program.rng.choice(ranks))]


def forall(program):
    body = Body(program)
    _parallel(body, "forall", _parallel_counters(program, [1, 2, 2]), "focus")
    return body.finish()


def parallel(program):
    body = Body(program)
    _parallel(body, "parallel", _parallel_counters(program, [1, 2]), "focus")
    return body.finish()


def siblings(program):
    """Two loops over one range, tagged `focus` and `sibling` in either order."""
    body, results = Body(program), []
    counter, counters = SmallCounter(program, "scf"), _parallel_counters(program, [1, 2])
    is_parallel = program.chance(0.3)

    def fill(name, carried):
        body.enter(name, counter)
        body.fill()
        return body.accumulate(carried)

    for tag in program.rng.sample(["focus", "sibling"], 2):
        if is_parallel:
            _parallel(body, "forall", counters, tag)
        elif result := body.loop(counter, "scf", _init(body), fill, f"{{{tag}}}"):
            results.append(result)
            body.values += [result] * program.chance(0.15)
        if program.chance(0.25):
            body.fill()
    return body.finish(*results)


def branch(program):
    """A conditional in a loop, whose tag says which way it always goes."""
    body, is_taken = Body(program), program.chance(0.5)
    counter, condition = SmallCounter(program, "scf"), program.scalar(int(is_taken), "i1")
    tag = "taken" if is_taken else "skipped"

    def fill(name, _):
        body.enter(name, counter)
        body.lines.append(f"scf.if {condition} {{")
        for opening in ["", "} else {"][: program.rng.randint(1, 2)]:
            body.lines.append(opening)
            body.fill()
            del body.values[2:]
        body.lines.append(f"}} {{{tag}}}")

    body.loop(counter, "scf", None, fill)
    body.finish()
    return Focus(tag=tag)
