"""Writes one step of a schedule: its target, its arguments, good or bad, and its results."""

from dataclasses import replace

from case import Step
from payloads.program import COMPUTED_SIZE, CONSTANT_SIZE, listed

OP, PARAM, ANY_PARAM = "!op", "!transform.param<i64>", "!transform.any_param"
DYNAMIC = -(2**63)


def with_schedule(payload, step, mode):
    """`mode` is what the schedule does with a refusal: propagate or suppress."""
    lines = "".join(f"      {line}\n" for line in step.lines)
    return f"""{payload}!op = !transform.any_op
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%top: !op) {{
    transform.sequence %top : !op failures({mode}) {{
    ^bb0(%root: !op):
{lines}    }}
    transform.yield
  }}
}}
"""


class Writer:
    """With `careful`, every argument is plain and well formed."""

    def __init__(self, case, op, careful):
        self.op, self.rng, self.focus = op, case.rng, case.focus
        self.rank, self.careful = len(case.focus.kinds), careful
        self.atomic, self.keeps_meaning = case.focus.count == 1, True
        self.is_wrong = not careful and self.chance(0.2)
        self._is_indirect = not careful and self.chance(0.3)
        self._suffix = len(case.applied) + 1
        self._lines, self._operand_types = [], []

    def chance(self, probability):
        return self.rng.random() < probability

    def errs(self, probability=0.4):
        """Whether to spoil an argument. Most steps spoil none."""
        return self.is_wrong and self.chance(probability)

    def emit(self, text, results=1):
        """Adds a transform op, and returns its results."""
        name = f"%{len(self._lines)}"
        self._lines.append(f"{name}:{results} = " * bool(results) + f"transform.{text}")
        return [f"{name}#{index}" for index in range(results)]

    def match(self, condition, handle_type=OP, within="%root"):
        return self.emit(f"structured.match {condition} in {within} : (!op) -> {handle_type}")[0]

    def tagged(self, tag, handle_type=OP):
        return self.match(f"attributes {{{tag}}}", handle_type)

    def target(self, handle_type=OP):
        return self.tagged(self.focus.tag, handle_type)

    def function(self):
        return self.match('attributes {sym_name = "f"}')

    def mark(self, handle, name="focus", handle_type=OP):
        """Tags the ops of `handle`, so that a later step can find them."""
        self.emit(f'annotate {handle} "{name}{self._suffix}" : {handle_type}', 0)
        return f"{name}{self._suffix}"

    def integer(self, good, bad=(0, -1, -3, 9)):
        return self.rng.choice(bad) if self.errs() else good

    def integers(self, good, bad=(0, -1, -3, 9)):
        """`good`, or a list with a bad entry, or one entry more or fewer."""
        numbers = list(good)
        if self.errs():
            how = self.rng.choice(
                ["entry", "entry", "longer", "shorter"] if numbers else ["longer"]
            )
            if how == "entry":
                numbers[self.rng.randrange(len(numbers))] = self.rng.choice(bad)
            else:
                numbers = numbers[:-1] if how == "shorter" else [*numbers, max([2, *numbers])]
        return numbers

    def permutation(self, size):
        return self.integers(self.rng.sample(range(size), size), bad=(0, -1, size))

    def flags(self, *names, probability=0.25):
        return [name for name in names if not self.careful and self.chance(probability)]

    def param(self, numbers):
        """A param that holds `numbers`, and its type. It may hold something else by mistake."""
        kind = self.rng.choice([PARAM, PARAM, ANY_PARAM])
        texts = [f"{number} : i64" for number in numbers]
        if self.errs(0.3):
            kind = ANY_PARAM
            texts = self.rng.choice([["2.5 : f32"], ['"two"'], ["true"], [f"{DYNAMIC}"], texts * 3])
        parts = [self.emit(f"param.constant {text} -> {kind}")[0] for text in texts]
        if len(parts) > 1:
            parts = self.emit(f"merge_handles {listed(parts)} : {kind}")
        return parts[0], kind

    def use(self, operand, operand_type):
        """Notes an operand of the op that `apply` will write."""
        self._operand_types.append(operand_type)
        return operand

    def number(self, number):
        """The number itself, or a param or a handle that gives it."""
        if not self._is_indirect or self.chance(0.3):
            return str(number)
        tags = {COMPUTED_SIZE: ["early"] * 4 + ["late"], CONSTANT_SIZE: ["constant"]}
        if number in tags and self.chance(0.5):
            return self.use(self.tagged(self.rng.choice(tags[number])), OP)
        return self.use(*self.param([number] * self.rng.choice([1, self.focus.count])))

    def numbers(self, numbers):
        return f"[{listed(map(self.number, numbers))}]"

    def attributes(self, attributes):
        """A dictionary of `attributes`, which now and then waives the checks of meaning."""
        if not self.careful and self.chance(0.03):
            attributes, self.keeps_meaning = [*attributes, "graft.unchecked"], False
        return f"{{{listed(attributes)}}}" if attributes else ""

    def operand_types(self, target_type=OP):
        return listed([target_type, *self._operand_types])

    def apply(self, text, attributes=(), results=1, target_type=OP):
        """Adds the op under test, and checks that its results hold live ops."""
        result_types = OP if results == 1 else f"({listed([OP] * results)})"
        types = f"({self.operand_types(target_type)}) -> {result_types}"
        handles = self.emit(f"{text} {self.attributes(attributes)} : {types}", results)
        for handle in handles:
            self.emit(f"verify {handle} : !op", 0)
        return handles

    def finish(self, handle=None, **changes):
        """The Step. The ops of `handle` become the focus, which differs by `changes`."""
        if handle:
            changes = {"tag": self.mark(handle), "exact": False, "static": False} | changes
        focus = replace(self.focus, **changes)
        return Step(self.op, tuple(self._lines), focus, self.atomic, self.keeps_meaning)
