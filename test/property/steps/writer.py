"""Writes one step of a schedule: its target, its arguments, good or bad, and its results."""

import re
from dataclasses import replace

from case import Step
from payloads.program import COMPUTED_SIZE, CONSTANT_SIZE, listed

OP, PARAM, ANY_PARAM = "!op", "!transform.param<i64>", "!transform.any_param"
DYNAMIC = -(2**63)


def with_schedule(payload, step, mode):
    """`mode` is what the schedule does with a refusal: propagate or suppress."""
    # After a suppressed refusal, a tag for the next step would look like a change.
    kept = (line for line in step.lines if mode == "propagate" or "transform.annotate" not in line)
    lines = "".join(f"      {line}\n" for line in kept)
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
        self.atomic, self.keeps_meaning, self.unsound = True, True, ""
        self.is_wrong = not careful and self.chance(0.2)
        self._is_indirect = not careful and self.chance(0.3)
        self._suffix = len(case.applied) + 1
        self._takes_params = self._is_indirect and case.twins_only
        self.payload, self._targets = case.payload, 1
        self.twin = "graft." * case.twins_only  # For an op whose operands upstream would reject.
        self._lines, self._operand_types, self._params = [], [], []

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

    def tagged(self, tag):
        return self.match(f"attributes {{{tag}}}")

    def target(self, handle_type=OP, tag=None, condition=""):
        """A handle to the focus, or to the ops with another tag."""
        tag = tag or self.focus.tag
        self._targets = max(len(re.findall(rf"\b{tag}[,}}]", self.payload)), 1)
        self.atomic &= self._targets == 1
        return self.match(f"{condition} attributes {{{tag}}}".strip(), handle_type)

    def function(self):
        return self.match('attributes {sym_name = "f"}')

    def mark(self, handle, name="focus"):
        """Tags the ops of `handle`, so that a later step can find them."""
        self.emit(f'annotate {handle} "{name}{self._suffix}" : !op', 0)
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
        """Notes an operand of the op that `write` will add."""
        self._operand_types.append(operand_type)
        return operand

    def number(self, number):
        """The number itself, or a param or a handle that gives it."""
        if not self._is_indirect or self.chance(0.3):
            return str(number)
        tags = {COMPUTED_SIZE: ["early"] * 4 + ["late"], CONSTANT_SIZE: ["constant"]}
        if number in tags and self.chance(0.5):
            return self.use(self.tagged(self.rng.choice(tags[number])), OP)
        return self.use(*self.param([number] * self.rng.choice([1, self._targets])))

    def numbers(self, numbers):
        return f"[{listed(map(self.number, numbers))}]"

    def setting(self, name, value):
        """`name = value`; or nothing, if a twin's `params(...)` will give the number or list."""
        if not self._takes_params or value == [] or self.chance(0.3):
            return f"{name} = {value}"
        self._params.append((name, *self.param(value if isinstance(value, list) else [value])))
        return ""

    def write(self, text, attributes, types, results=1, target_type=OP, typed_params=False):
        """Adds an op under test. In `types`, OPERANDS stands for the types of its operands."""
        attributes = list(filter(None, attributes))
        if not self.careful and self.chance(0.03):
            attributes.append("graft.unchecked")
            self.keeps_meaning, self.unsound = False, ""
        operand_types = [target_type, *self._operand_types]
        if self._params:
            entries = (f"{n} = {p}" + f" : {kind}" * typed_params for n, p, kind in self._params)
            text = f"graft.{text.removeprefix('graft.')} params({listed(entries)})"
            operand_types += [] if typed_params else [kind for _, _, kind in self._params]
        if attributes:
            text += f" {{{listed(attributes)}}}"
        self._operand_types, self._params = [], []
        return self.emit(f"{text} : {types.replace('OPERANDS', listed(operand_types))}", results)

    def apply(self, text, attributes=(), results=1, **options):
        """Adds an op with a function type, and checks that its results hold live ops."""
        result_types = OP if results == 1 else f"({listed([OP] * results)})"
        handles = self.write(text, attributes, f"(OPERANDS) -> {result_types}", results, **options)
        for handle in handles:
            self.emit(f"verify {handle} : !op", 0)
        return handles

    def finish(self, handle=None, **changes):
        """The Step. The ops of `handle` become the focus, which differs by `changes`."""
        if handle:
            changes = {"tag": self.mark(handle), "exact": False, "static": False} | changes
        focus = replace(self.focus, **changes)
        return Step(
            self.op, tuple(self._lines), focus, self.atomic, self.keeps_meaning, self.unsound
        )
