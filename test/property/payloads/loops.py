"""Loops with varied bounds, steps and counter types, whose bodies load and store.

Every access is in bounds, and no counter wraps around.
"""

from case import Focus

SIZE = 24  # Of each buffer.
WIDTHS = {"index": 64, "i8": 8, "i32": 32, "i64": 64}


class Counter:
    """The range of one scf.for, which runs at most 12 times and often not at all."""

    def __init__(self, program):
        rng, self.program = program.rng, program
        self.type = rng.choice(["index"] * 5 + ["i8", "i8", "i32", "i64"])
        self.unsigned = program.chance(0.15)
        half = 1 << (WIDTHS[self.type] - 1)
        least, most = (0, 2 * half - 1) if self.unsigned else (-half, half - 1)
        trips, is_wide = rng.choice([0, 1, 1, 2, 3, 4, 5, 6, 7, 9, 12]), program.chance(0.15)
        self.step = 2 * half // (trips + 3) if is_wide else rng.choice([1, 1, 1, 2, 3, 4])
        span = trips * self.step
        starts = [0, 0, 0, 0, 1, 2, 5, -3, least, most - span, half - span // 2]
        self.low = rng.choice([n for n in starts if least <= n <= most - span])
        self.high = max(self.low + span - rng.randrange(self.step if trips else 6), least)
        self.is_small = self.type == "index" and self.low >= 0 and self.high <= SIZE - 4

    def _operand(self, number, hidden):
        half = 1 << (WIDTHS[self.type] - 1)
        make = self.program.scalar if self.program.chance(hidden) else self.program.constant
        return make((number + half) % (2 * half) - half, self.type)

    def head(self, name, carried=""):
        hidden = self.program.rng.choice([0, 0, 0.6])
        low, high = self._operand(self.low, hidden), self._operand(self.high, hidden)
        step = self._operand(self.step, hidden / 2)
        keyword, suffix = "unsigned " * self.unsigned, f": {self.type}" * (self.type != "index")
        return f"scf.for {keyword}{name} = {low} to {high} step {step} {carried} {suffix} {{"


class AffineCounter:
    """The range of one affine.for."""

    type, is_small = "index", False

    def __init__(self, program):
        self.program = program

    def _bound(self, number, keyword):
        form = self.program.rng.choice(["constant", "constant", "symbol", "several"])
        if form == "several":
            return (
                f"{keyword} affine_map<()[s] -> (s, {number})>()[{self.program.scalar(number + 1)}]"
            )
        return number if form == "constant" else self.program.scalar(number)

    def head(self, name, carried=""):
        rng = self.program.rng
        low, step = rng.choice([0, 0, 1, 5, -3]), rng.choice([1, 1, 2, 3])
        bounds = self._bound(low, "max"), self._bound(low + rng.randint(-5, 13), "min")
        return f"affine.for {name} = {bounds[0]} to {bounds[1]} step {step} {carried} {{"


class Statements:
    """A loop body over the counter %i, which reads and writes a few buffers."""

    def __init__(self, program, counter, buffers, carried):
        self.program, self.counter, self.buffers = program, counter, buffers
        self.lines, self.values = [], list(carried)
        self.index = "%i"
        if counter.type != "index":
            self.index = self.emit(f"arith.index_cast %i : {counter.type} to index")
        self.values.append(self.emit(f"arith.index_cast {self.index} : index to i32"))

    def emit(self, text):
        return self.program.emit(text, lines=self.lines)

    def value(self):
        return self.program.rng.choice(self.values[-3:])

    def place(self):
        """A buffer and a position in it that leaves room for two elements."""
        program, rng = self.program, self.program.rng
        if program.chance(0.15):
            position = program.constant(rng.randint(0, 2))
        elif self.counter.is_small:
            shift = rng.choice([0, 0, 1, 2])
            position = (
                self.emit(f"arith.addi %i, {program.constant(shift)} : index") if shift else "%i"
            )
        else:
            position = self.emit(f"arith.remui {self.index}, {program.constant(SIZE - 1)} : index")
        buffer = rng.choice(self.buffers)
        return f"{buffer}[{position}]", buffer.type

    def load(self):
        place, shaped = self.place()
        self.values.append(self.emit(f"memref.load {place} : {shaped}"))

    def store(self):
        place, shaped = self.place()
        self.lines.append(f"memref.store {self.value()}, {place} : {shaped}")

    def compute(self):
        name = self.program.rng.choice(["addi", "addi", "muli", "subi", "xori"])
        other = self.program.rng.choice(self.values)
        self.values.append(self.emit(f"arith.{name} {self.value()}, {other} : i32"))

    def transfer(self):
        (source, shaped), (target, _) = self.place(), self.place()
        filler = self.program.constant(0, "i32")
        pair = self.emit(f"vector.transfer_read {source}, {filler} : {shaped}, vector<2xi32>")
        twice = self.emit(f"arith.addi {pair}, {pair} : vector<2xi32>")
        self.lines.append(f"vector.transfer_write {twice}, {target} : vector<2xi32>, {shaped}")

    def guarded_store(self):
        condition = self.emit(f"arith.cmpi sgt, {self.value()}, {self.values[0]} : i32")
        self.lines.append(f"scf.if {condition} {{")
        self.store()
        self.lines.append("}")

    def remainder(self):
        """What is left of the range, at most a step: the form that peeling simplifies."""
        if self.counter.is_small:
            form = f"affine_map<(i) -> ({self.counter.step}, {self.counter.high} - i)>"
            left = self.emit(f"affine.min {form}(%i)")
            self.values.append(self.emit(f"arith.index_cast {left} : index to i32"))

    def show(self):
        self.lines.append(f"vector.print {self.value()} : i32")

    def fill(self):
        makers = [self.load, self.store, self.compute] * 3
        makers += [self.transfer, self.guarded_store, self.remainder, self.show]
        for make in [
            self.load,
            *self.program.rng.choices(makers, k=self.program.rng.randint(1, 5)),
        ]:
            make()
        if self.program.chance(0.6):
            self.store()


def _loop(program, counter, dialect):
    rng, shaped = program.rng, program.shaped("i32", [SIZE])
    buffers = [program.argument(shaped) for _ in range(rng.randint(1, 3))]
    inits = [program.constant(n + 1, "i32") for n in range(rng.choice([0, 1, 1, 2]))]
    carried, types = [program.fresh() for _ in inits], ", ".join(["i32"] * len(inits))
    pairs = ", ".join(f"{name} = {init}" for name, init in zip(carried, inits, strict=True))
    head = counter.head("%i", f"iter_args({pairs}) -> ({types})" if inits else "")
    body = Statements(program, counter, buffers, carried)
    body.fill()
    if inits:
        choices = [[body.value()] * 6 + carried + inits for _ in inits]
        yielded = ", ".join(str(rng.choice(each)) for each in choices)
        body.lines.append(f"{dialect}.yield {yielded} : {types}")
        head = f"%sums:{len(inits)} = {head}"
    lines = [head, *body.lines, "} {focus}"]
    lines += [f"vector.print %sums#{n} : i32" for n in range(len(inits))]
    if program.chance(0.15):
        lines = ["affine.for %twice = 0 to 2 {", *lines, "}"]
    program.lines += lines
    program.results += buffers
    return Focus()


def scf_loop(program):
    return _loop(program, Counter(program), "scf")


def affine_loop(program):
    return _loop(program, AffineCounter(program), "affine")
