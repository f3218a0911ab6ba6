"""Loops on tensors, with ops that are the same in each iteration.

Where a loop is empty, its body may divide by zero and reach far outside a tensor.
"""

from case import Focus
from payloads.nests import SmallCounter
from payloads.program import Value, listed

FAR = 1 << 40


def _tensor(program, shape):
    dynamic = [program.chance(0.3) for _ in shape]
    return program.argument(program.shaped("i32", shape, dynamic))


def _place(program, counter, good):
    """An index; one that would crash, perhaps, if the loop never runs."""
    if counter.high <= counter.low and program.chance(0.7):
        return program.scalar(FAR)
    return (program.scalar if program.chance(0.3) else program.constant)(good)


def invariant_code(program):
    dialect, lines = program.rng.choice(["scf", "affine"]), []
    counter, data = SmallCounter(program, dialect), _tensor(program, [4])
    divisor = 0 if counter.high <= counter.low else 3
    value = one = program.scalar(1, "i32")

    def emit(text):
        return program.emit(text, lines=lines)

    for kind in program.rng.choices(["extract", "divide", "apply", "add"], k=3):
        if kind == "extract":
            other = emit(f"tensor.extract {data}[{_place(program, counter, 2)}] : {data.type}")
        elif kind == "divide":
            name = program.rng.choice(["floordivsi", "remsi", "divui", "ceildivsi"])
            other = emit(f"arith.{name} {value}, {program.scalar(divisor, 'i32')} : i32")
        elif kind == "apply":
            operands = listed(map(program.scalar, (9, divisor)))
            quotient = emit(f"affine.apply affine_map<()[a, b] -> (a floordiv b)>()[{operands}]")
            other = emit(f"arith.index_cast {quotient} : index to i32")
        else:
            other = one
        value = emit(f"arith.addi {value}, {other} : i32")
    head = counter.head("%i", f"iter_args(%sum = {one}) -> (i32)")
    total = emit(f"arith.addi %sum, {value} : i32")
    program.lines += [f"%total = {head}", *lines, f"{dialect}.yield {total} : i32", "} {focus}"]
    program.results.append(Value("%total", "i32"))
    return Focus()


class Subset:
    """A 2 x 2 part of a 5 x 4 tensor, as a slice or as a vector that may hang over the edge."""

    def __init__(self, program, counter, shaped):
        rng, self.program, self.shaped = program.rng, program, shaped
        self.is_vector = program.chance(0.6)
        self.is_inside = not self.is_vector or program.chance(0.5)
        corner = rng.choice([0, 2, 3, 3 if self.is_inside else 4]), rng.choice([0, 1, 2])
        self.corner = listed(_place(program, counter, index) for index in corner)
        self.type = f"{'vector' if self.is_vector else 'tensor'}<2x2xi32>"
        self.mask = program.emit("vector.constant_mask [1, 2] : vector<2x2xi1>")
        self.usual = program.chance(0.2), program.chance(0.2)

    def _options(self):
        is_masked, is_transposed = (flag != self.program.chance(0.1) for flag in self.usual)
        attributes = ["in_bounds = [true, true]"] * self.is_inside
        attributes += ["permutation_map = affine_map<(i, j) -> (j, i)>"] * is_transposed
        return f", {self.mask}" * is_masked + f" {{{listed(attributes)}}}"

    def take(self, tensor):
        if self.is_vector:
            padding = self.program.constant(5, "i32")
            place = f"{tensor}[{self.corner}], {padding}{self._options()}"
            return f"vector.transfer_read {place} : {self.shaped}, {self.type}"
        place = f"{tensor}[{self.corner}] [2, 2] [1, 1]"
        return f"tensor.extract_slice {place} : {self.shaped} to {self.type}"

    def put(self, part, tensor):
        if self.is_vector:
            place = f"{tensor}[{self.corner}]{self._options()}"
            return f"vector.transfer_write {part}, {place} : {self.type}, {self.shaped}"
        place = f"{tensor}[{self.corner}] [2, 2] [1, 1]"
        return f"tensor.insert_slice {part} into {place} : {self.type} into {self.shaped}"


def carried_subsets(program):
    """Prints each part that it takes, so that lanes which are never written back count too."""
    counter, data = SmallCounter(program, "scf"), _tensor(program, [5, 4])
    tensor, zero, lines = "%carried", program.constant(0), []

    def emit(text):
        return program.emit(text, lines=lines)

    for _ in range(program.rng.choice([1, 1, 2])):
        subset = Subset(program, counter, data.type)
        if subset.is_vector and program.chance(0.15):
            ones = program.emit(f"arith.constant dense<1> : {subset.type}")
            tensor = emit(subset.put(ones, tensor))
        part = lanes = emit(subset.take(tensor))
        if not subset.is_vector:
            place = f"{part}[{zero}, {zero}], {program.constant(0, 'i32')}"
            lanes = emit(f"vector.transfer_read {place} : {subset.type}, vector<2x2xi32>")
        lines.append(f"vector.print {lanes} : vector<2x2xi32>")
        lanes = emit(f"arith.addi {lanes}, {lanes} : vector<2x2xi32>")
        if not subset.is_vector:
            place = f"{lanes}, {part}[{zero}, {zero}]"
            lanes = emit(f"vector.transfer_write {place} : vector<2x2xi32>, {subset.type}")
        if program.chance(0.9):
            tensor = emit(subset.put(lanes, tensor))
    head = counter.head("%i", f"iter_args(%carried = {data}) -> ({data.type})")
    program.lines += [f"%whole = {head}", *lines, f"scf.yield {tensor} : {data.type}"]
    program.lines.append("} {focus}")
    program.results.append(Value("%whole", data.type))
    return Focus()


def single_thread(program):
    """A forall of at most one thread, which inserts into its shared tensors in any order."""
    rng, part = program.rng, program.argument(program.shaped("i32", [2]))
    outs = [program.argument(program.shaped("i32", [6])) for _ in range(rng.randint(1, 2))]
    places = [(index, offset) for index in range(len(outs)) for offset in ("%i", 4)]
    results = [Value(program.fresh(), out.type) for out in outs]
    low = rng.choice([0, 1])
    program.lines += [
        f"{listed(results)} = scf.forall (%i) = ({low}) to ({rng.choice([1, 2])}) step (2)",
        f"shared_outs({listed(f'%out{index} = {out}' for index, out in enumerate(outs))})",
        f"-> ({listed(out.type for out in outs)}) {{ scf.forall.in_parallel {{",
        *(
            f"tensor.parallel_insert_slice {part} into %out{index}[{offset}] [2] [1]"
            f" : {part.type} into {outs[0].type}"
            for index, offset in rng.sample(places, rng.randint(1, len(places)))
        ),
        "} } {focus}",
    ]
    program.results += results
    return Focus()
