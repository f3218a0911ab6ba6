"""Writes the body of a kernel on integer buffers, one op at a time."""

from contextlib import contextmanager
from dataclasses import dataclass
from math import prod

from payloads.program import listed

LENGTH = 128  # The elements that a block has of each buffer.
# The reference takes workgroup memory by its number; `promote` brings in its name.
SPACES = {"shared": ", 3", "private": ""}


def mapping(rng, worker, rank):
    """A list of distinct ids, linear or not."""
    if worker == "lane" or rng.random() < 0.4:
        ids = [f"linear_dim_{n}" for n in rng.sample(range(rank), rank)]
    else:
        ids = rng.sample("xyz"[: rng.choice([rank, rank, 3])], rank)
    return f"[{listed(f'#gpu.{worker}<{name}>' for name in ids)}]"


@dataclass(frozen=True)
class Buffer:
    name: str
    type: str
    row: str = ""  # The block's index, in a buffer of all blocks.

    def at(self, index):
        return f"{self.name}[{listed(filter(None, [self.row, index]))}]"


class Kernel:
    """Writes the function. A method that computes a value returns its name."""

    def __init__(self, rng):
        self.rng, self.lines = rng, []
        self.counters, self.scalars = [], []  # The same in all threads of a block.
        self.inputs, self.buffers = [], []
        self.team = rng.choice([[4], [8], [32], [2, 4], [3, 5], [2, 2, 3]])
        self.team_mapping = mapping(rng, "thread", len(self.team))
        self.regular = rng.random() < 0.4  # Every forall has the shape of `team`.
        self.is_launched = rng.random() < 0.2  # Then the reference is a kernel, with no heap.

    def value(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def index(self, number):
        return self.value(f"arith.constant {number} : index")

    def affine(self, expression, *operands):
        dims = listed(f"d{n}" for n in range(len(operands)))
        return self.value(
            f"affine.apply affine_map<({dims}) -> ({expression})>({listed(operands)})"
        )

    def number(self):
        return self.value(f"arith.constant {self.rng.randint(1, 99)} : i32")

    def load(self, buffer, index):
        return self.value(f"memref.load {buffer.at(index)} : {buffer.type}")

    def store(self, value, buffer, index):
        self.lines.append(f"memref.store {value}, {buffer.at(index)} : {buffer.type}")

    def mix(self, a, b, kind="i32"):
        """Depends on both, and on their order."""
        twice = self.value(f"arith.addi {a}, {a} : {kind}")
        return self.value(
            f"arith.subi {b}, {self.value(f'arith.addi {twice}, {a} : {kind}')} : {kind}"
        )

    def allocate(self, space, op="alloca", length=LENGTH):
        kind = f"memref<{length}xi32{SPACES[space]}>"
        return Buffer(self.value(f"memref.{op}() : {kind}"), kind)

    def whole(self, buffer):
        """The block's part of `buffer`, with its type."""
        if not buffer.row:
            return f"{buffer.name} : {buffer.type}"
        kind = f"memref<{LENGTH}xi32, strided<[1], offset: ?>>"
        view = f"{buffer.at('0')} [1, {LENGTH}] [1, 1] : {buffer.type} to {kind}"
        return f"{self.value(f'memref.subview {view}')} : {kind}"

    def copy(self, source, target):
        self.lines.append(f"linalg.copy ins({self.whole(source)}) outs({self.whole(target)})")

    @contextmanager
    def region(self, head, tail=""):
        self.lines.append(head + " {")
        counters, scalars, buffers = list(self.counters), list(self.scalars), list(self.buffers)
        yield
        self.counters, self.scalars, self.buffers = counters, scalars, buffers
        self.lines.append("} " + tail)

    @contextmanager
    def forall(self, counts, ids):
        """Gives the number of the iteration. The bounds need not be normalized."""
        rng, names = self.rng, [f"%i{len(self.lines)}_{n}" for n in range(len(counts))]
        is_plain = rng.random() < 0.7
        lower = [0 if is_plain else rng.randint(-2, 3) for _ in counts]
        steps = [1 if is_plain else rng.randint(1, 3) for _ in counts]
        loops = list(zip(counts, lower, steps, strict=True))
        upper = [low + count * step - rng.randrange(step) for count, low, step in loops]
        bounds = f"({listed(lower)}) to ({listed(upper)}) step ({listed(steps)})"
        with self.region(f"scf.forall ({listed(names)}) = {bounds}", f"{{mapping = {ids}}}"):
            terms = (
                f"((d{n} - {low}) floordiv {step}) * {prod(counts[n + 1 :])}"
                for n, (_, low, step) in enumerate(loops)
            )
            yield self.affine(" + ".join(terms), *names)

    def threads(self):
        """A forall over threads, and its number of iterations."""
        rng, counts, ids = self.rng, self.team, self.team_mapping
        if not self.regular and rng.random() < 0.7:
            counts = rng.choice([[1], [0], [5], [40], [64], [3, 2], [4, 8], [2, 3, 2], [1, 7]])
            ids = mapping(rng, "thread", len(counts))
        return self.forall(counts, ids), prod(counts)

    @contextmanager
    def loop(self, tag=""):
        rng = self.rng
        lower, step = rng.choice([0, 0, 1]), rng.choice([1, 1, 2])
        upper = lower + step * rng.choice([0, 1, 2, 2, 3, 3, 3, 4])
        counter, bounds = f"%k{len(self.lines)}", map(self.index, (lower, upper, step))
        with self.region("scf.for {} = {} to {} step {}".format(counter, *bounds), tag):
            self.counters.append(counter)
            yield counter

    def spread(self, index, period=LENGTH):
        """Distinct indices below `period` stay distinct, and go to other threads' places."""
        factor, shift = self.rng.choice([1, 1, 3, -1]), self.rng.randrange(4)
        expression = f"(d0 * {factor} + d1 + {shift}) mod {period}"
        return self.affine(expression, index, self.rng.choice(self.counters))

    def pair(self):
        """A buffer to read, and another to write."""
        target = self.rng.choice(self.buffers)
        sources = self.inputs[:1] + [buffer for buffer in self.buffers if buffer != target] * 2
        return self.rng.choice(sources), target

    def update(self, index, source, target, reads_target=True):
        value, place = self.load(source, self.spread(index)), self.spread(index)
        value = self.mix(value, self.rng.choice(self.scalars))
        if reads_target:
            value = self.mix(self.load(target, place), value)
        self.store(value, target, place)
