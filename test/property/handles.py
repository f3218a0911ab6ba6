"""Checks that Graft and stock's checked mode agree on which random schedules misuse a handle.

The steps consume handles but leave the payload alone, so a misuse that both miss cannot crash.
"""

import argparse
import bisect
import os
import random
import re
import subprocess
import sys
from collections import Counter

OP, VALUE = "!transform.any_op", "!transform.any_value"
PAYLOAD = """\
func.func @f(%n: index, %c: i1) {
  %one = arith.constant 1 : index
  scf.for %i = %one to %n step %one {
    %sum = arith.addi %i, %one : index
    scf.for %j = %sum to %n step %one {
      %product = arith.muli %j, %sum : index
    }
  }
  scf.if %c {
    %sum = arith.addi %n, %n : index
  }
  return
}"""
NAMES = [
    "func.func",
    "scf.for",
    "scf.if",
    "arith.addi",
    "arith.muli",
    "arith.constant",
    "scf.while",
]
CRASH = ("crash", 0)
MISUSES = {
    "invalidated": "uses a handle",
    "repeated": "more than once",
    "ancestor first": "ancestor payload operation before",
}


class Schedule:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.sequences = []
        lines = []
        handles = {}
        for _ in range(self.random.randint(2, 4)):
            lines += self.match("%root", handles)
        lines += self.block(handles, depth=0, consumes=True)
        self.define("__transform_main", "%root: !op {transform.readonly}", lines)

    def text(self):
        return "\n".join(
            [
                f"!op = {OP}",
                PAYLOAD,
                "module attributes {transform.with_named_sequence} {",
                *self.sequences,
                "}\n",
            ]
        )

    def fresh(self, handles=None, kind=OP):
        self.count += 1
        if handles is not None:
            handles[f"%h{self.count}"] = kind
        return f"%h{self.count}"

    def define(self, name, arguments, lines, result=None):
        signature = f"transform.named_sequence @{name}({arguments}){' -> !op' if result else ''} {{"
        end = f"transform.yield {result} : !op" if result else "transform.yield"
        self.sequences.append("\n".join([signature, *lines, end, "}"]))

    def match(self, scope, handles):
        names = ", ".join(f'"{n}"' for n in self.random.sample(NAMES, self.random.randint(1, 3)))
        result = self.fresh(handles)
        return [f"{result} = transform.structured.match ops{{[{names}]}} in {scope} : (!op) -> !op"]

    def block(self, handles, depth, consumes):
        steps = range(self.random.randint(1, 3 if depth else 6))
        return [line for _ in steps for line in self.step(handles, depth, consumes)]

    def step(self, handles, depth, consumes):
        pick = self.random.choice
        handle, other = pick(list(handles)), pick(list(handles))
        kinds = ["read", "derive", "derive"] + ["consume"] * 2 * consumes
        if handles[handle] == OP and depth < 2:
            kinds += ["foreach", "include", "collect"]
        match pick(kinds):
            case "read":
                types = f"({handles[handle]}) -> !transform.param<i64>"
                return [f"{self.fresh()} = transform.num_associations {handle} : {types}"]
            case "derive":
                return self.derive(handle, other, handles)
            case "consume":
                return self.consume(handle, other, handles)
            case "foreach":
                inner = dict(handles)
                head = f"transform.foreach {handle} : !op {{\n^bb0({self.fresh(inner)}: !op):"
                return [head, *self.block(inner, depth + 1, consumes), "}"]
            case "include":
                return self.include(handle, depth, consumes and pick([True, False]))
            case _:
                return self.collect(handle, handles)

    def derive(self, handle, other, handles):
        if handles[handle] == VALUE:
            return [f"{self.fresh(handles, VALUE)} = transform.merge_handles {handle} : {VALUE}"]
        form, kind = self.random.choice(
            [
                ("get_parent_op {0} : (!op) -> !op", OP),
                ("merge_handles {0}, {1} : !op", OP),
                (f"get_result {{0}}[all] : (!op) -> {VALUE}", VALUE),
                (f"get_operand {{0}}[all] : (!op) -> {VALUE}", VALUE),
            ]
        )
        text = form.format(handle, other if handles[other] == OP else handle)
        return [f"{self.fresh(handles, kind)} = transform.{text}"]

    def consume(self, handle, other, handles):
        kind = handles[handle]
        if kind == OP and self.random.random() < 0.3:
            # A match lists inner ops first.
            outer_first = self.fresh(handles)
            return [
                f"{outer_first} = transform.test_reverse_payload_ops {handle} : (!op) -> !op",
                f"transform.test_consume_operand_each {outer_first} : !op",
            ]
        forms = [
            f"test_consume_operand {handle} : {kind}",
            f"test_consume_operand {handle} {{allow_repeated_handles}} : {kind}",
        ]
        if kind == OP:
            forms.append(f"test_consume_operand_each {handle} : !op")
        if handles[other] == OP:
            forms.append(f"test_consume_operand {handle}, {other} : {kind}, !op")
        return ["transform." + self.random.choice(forms)]

    def include(self, handle, depth, consumes):
        inner = {}
        argument = self.fresh(inner)
        effect = "consumed" if consumes else "readonly"
        lines = self.block(inner, depth + 1, consumes)
        self.define(argument[1:], f"{argument}: !op {{transform.{effect}}}", lines)
        return [f"transform.include @{argument[1:]} failures(propagate) ({handle}) : (!op) -> ()"]

    def collect(self, handle, handles):
        argument = self.fresh()
        test = f'transform.match.operation_name {argument} ["{self.random.choice(NAMES)}"] : !op'
        self.define(argument[1:], f"{argument}: !op {{transform.readonly}}", [test], argument)
        call = f"transform.collect_matching @{argument[1:]} in {handle} : (!op) -> !op"
        return [f"{self.fresh(handles)} = {call}"]


def verdicts(command, texts):
    """For each text, the kind of its first error and the line of that; or that it is fine."""
    starts = [1]
    for text in texts:
        starts.append(starts[-1] + text.count("\n") + 1)
    result = subprocess.run(
        [*command, "--split-input-file", "-o", "/dev/null"],
        input="// -----\n".join(texts),
        capture_output=True,
        text=True,
        env=os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"},
        check=False,
    )
    if result.returncode not in (0, 1):
        half = len(texts) // 2
        return (
            verdicts(command, texts[:half]) + verdicts(command, texts[half:]) if half else [CRASH]
        )
    found = {}
    for line, message in re.findall(r"^<stdin>:(\d+):\d+: error: (.*)", result.stderr, re.M):
        index = bisect.bisect_right(starts, int(line)) - 1
        kind = next((name for name, words in MISUSES.items() if words in message), "another error")
        found.setdefault(index, (kind, int(line) - starts[index] + 1))
    return [found.get(index, ("fine", 0)) for index in range(len(texts))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=400)
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.cases)
    texts = [Schedule(seed).text() for seed in seeds]
    theirs, ours = (
        [found for i in range(0, len(texts), 25) for found in verdicts(command, texts[i : i + 25])]
        for command in (
            ["mlir-opt", "--transform-interpreter"],
            ["graft-opt", "--graft-interpreter"],
        )
    )
    differing = [
        (seed, text, stock, graft)
        for seed, text, stock, graft in zip(seeds, texts, theirs, ours, strict=True)
        if graft == CRASH or stock not in (graft, CRASH)
    ]
    for seed, text, stock, graft in differing[:3]:
        print(f"// seed {seed}: stock says {stock}, Graft says {graft}\n{text}")
    kinds = Counter(kind for kind, _ in theirs)
    print(f"{len(texts)} schedules, {len(differing)} disagreements; {dict(kinds)}")
    return bool(differing) or not all(kinds[kind] for kind in [*MISUSES, "fine"])


if __name__ == "__main__":
    sys.exit(main())
