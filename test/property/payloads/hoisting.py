"""Loops that hold something to hoist: vector transfers, broadcasts, and pads."""

from case import Focus
from payloads.program import Value, listed

ROW = "vector<4xi32>"


def _open_loop(program, name, carried="", affine=False):
    """The head of a loop from 0 to at most 4, which often hides that it does not run."""
    trips = program.rng.choice([0, 1, 2, 3, 3, 4])
    end = program.scalar(trips) if program.chance(0.4) else program.constant(trips)
    if affine:
        return f"affine.for {name} = 0 to {end if program.chance(0.5) else trips} {carried} {{"
    step = program.constant(program.rng.choice([1, 1, 2]))
    return f"scf.for {name} = {program.constant(0)} to {end} step {step} {carried} {{"


class _Transfers:
    """Statements on buffers of 6x10 elements, in the loops %i and perhaps %j."""

    def __init__(self, program):
        self.program, self.rng, self.lines = program, program.rng, []
        self.shaped = program.shaped("i32", [6, 10], [program.chance(0.3)] * 2)
        self.buffers = [program.argument(self.shaped) for _ in range(2)]
        program.results += self.buffers
        self.padding = program.constant(self.rng.choice([0, 3]), "i32")
        self.masks = [program.emit(f"vector.constant_mask [{n}] : vector<4xi1>") for n in (2, 3)]
        self.rows = [program.constant(0), program.constant(1), program.scalar(1), "%i"]
        self.columns = [program.constant(n) for n in (0, 0, 2, 4, 8)] + [program.scalar(7)]

    def emit(self, text):
        return self.program.emit(text, lines=self.lines)

    def _place(self):
        row, column = self.rng.choice(self.rows), self.rng.randrange(len(self.columns))
        where = f"{self.rng.choice(self.buffers)}[{row}, {self.columns[column]}]"
        attributes = "{in_bounds = [true]}" * (column < 4 and self.program.chance(0.5))
        if self.program.chance(0.15):
            attributes = "{permutation_map = affine_map<(r, c) -> (r)>}"
        return where, f", {self.rng.choice(self.masks)}" * self.program.chance(0.25), attributes

    def _read(self, where, mask, attributes):
        operands = f"{where}, {self.padding}{mask} {attributes}"
        return self.emit(f"vector.transfer_read {operands} : {self.shaped}, {ROW}")

    def update(self):
        place = self._place()
        old = other = self._read(*place)
        if self.program.chance(0.3):
            other = self._read(*self._place())
        elif self.program.chance(0.4):
            total = self.emit(f"vector.reduction <add>, {old} : {ROW} into i32")
            other = self.emit(f"vector.broadcast {total} : i32 to {ROW}")
        new = self.emit(f"arith.addi {old}, {other} : {ROW}")
        where, mask, attributes = self._place() if self.program.chance(0.1) else place
        mask = f", {self.masks[0]}" if self.program.chance(0.1) else mask
        write = f"vector.transfer_write {new}, {where}{mask} {attributes} : {ROW}, {self.shaped}"
        if self.program.chance(0.1):
            write = f"scf.if {self.program.scalar(self.rng.randrange(2), 'i1')} {{ {write} }}"
        self.lines.append(write)

    def show(self):
        self.lines.append(f"vector.print {self._read(*self._place())} : {ROW}")

    def store(self):
        self.lines.append(f"memref.store {self.padding}, {self._place()[0]} : {self.shaped}")

    def call(self):
        name = f"@peek{len(self.program.globals)}"
        self.program.globals.append(
            f"func.func {name}(%m: {self.shaped}) {{\n%x = affine.load %m[0, 1] : {self.shaped}\n"
            "vector.print %x : i32\nreturn\n}"
        )
        self.lines.append(f"func.call {name}({self.buffers[0]}) : ({self.shaped}) -> ()")


def transfer_loop(program):
    body = _Transfers(program)
    kinds = [body.update] * 7 + [body.show, body.show, body.store, body.call]
    names = ["%i", "%j"][: program.rng.randint(1, 2)]
    heads = [_open_loop(program, name, affine=program.chance(0.25)) for name in names]
    for statement in program.rng.choices(kinds, k=program.rng.randint(1, 3)):
        statement()
    program.lines += [*heads, *body.lines, "}" * len(heads) + " {focus}"]
    return Focus()


def broadcast_loop(program):
    rng, wide = program.rng, "vector<2x4xi32>"
    rows = [[[rng.randint(-4, 5) for _ in range(4)] for _ in range(2)] for _ in range(2)]
    first, second = (program.emit(f"arith.constant dense<{data}> : {wide}") for data in rows)
    outside = rng.choice([0, 1, program.scalar(1)])
    position, part = rng.choice([(outside, ROW), (outside, ROW), (f"{outside}, 2", "i32")])
    carried = f"iter_args(%v = {first}, %w = {second}) -> ({wide}, {wide})"
    program.lines += [
        f"%r:2 = {_open_loop(program, '%i', carried)}",
        f"%part = vector.extract %v[{position}] : {part} from {wide}",
        f"%twice = arith.addi %part, %part : {part}",
        f"%b = vector.broadcast %twice : {part} to {wide}",
        f"%sum = arith.addi %w, {rng.choice(['%w', '%w', '%w', '%v', '%b'])} : {wide}",
        f"scf.yield {rng.choice(['%b, %sum'] * 4 + ['%sum, %b'])} : {wide}, {wide}",
        "} {focus}",
        f"vector.print %r#0 : {wide}",
        f"vector.print %r#1 : {wide}",
    ]
    return Focus()


def padded_loop(program):
    """Two loops that sum up pads of slices, whose offsets may be counters or be carried."""
    rng, program.buffers = program.rng, False
    whole, padded = program.shaped("i32", [8, 8, 2]), program.shaped("i32", [3, 4, 2])
    source, init = program.argument(whole), program.argument(padded)
    zero, filler = program.constant(0), program.scalar(7, "i32")
    offsets = listed(rng.choices(["%i", "%i", "%j", "%j", 1, program.scalar(2), "%at"], k=2))
    types = f"({padded}, index)"
    outer = _open_loop(program, "%i", f"iter_args(%outer = {init}, %n = {zero}) -> {types}")
    inner = _open_loop(program, "%j", f"iter_args(%sum = %outer, %at = {zero}) -> {types}")
    if program.chance(0.2):
        inner = inner.replace(f"%j = {inner.split()[3]} ", "%j = %i ")
    part = "tensor<2x3x2xi32>"
    program.lines += [
        f"%r:2 = {outer}",
        f"%s:2 = {inner}",
        f"%part = tensor.extract_slice {source}[{offsets}, 0] [2, 3, 2] [1, 1, 1]"
        f" : {whole} to {part}",
        "%pad = tensor.pad %part low[1, 0, 0] high[0, 1, 0] {",
        "^bb0(%a: index, %b: index, %c: index):",
        f"tensor.yield {filler} : i32",
        f"}} : {part} to {padded}",
        f"%new = linalg.sub ins(%pad, %sum : {padded}, {padded}) outs(%sum : {padded}) -> {padded}",
        f"scf.yield %new, %j : {padded}, index",
        "}",
        f"scf.yield %s#0, %i : {padded}, index",
        "} {focus}",
    ]
    program.results.append(Value("%r#0", padded))
    return Focus()
