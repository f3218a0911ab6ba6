"""What the fuzzer prints: each failure as a lit test, and the counts."""

import re
import shlex
from collections import Counter

from steps.writer import with_schedule


def lit_test(failure):
    """A test that passes once the step is right, or refuses cleanly."""
    source = with_schedule(failure.before, failure.step, "suppress")
    head = f"// {failure.step.op} {failure.problem}\n// RUN: "
    if failure.config:
        return f"{head}graft-run %s {shlex.join(failure.config)}\n\n{source}"
    head += "graft-opt %s --graft-interpreter | "
    if failure.step.unsound:
        return head + "FileCheck %s\n\n// CHECK-NOT: scf.forall\n\n" + source
    if failure.expected:
        checks = "".join(f"// CHECK: {line}\n" for line in failure.expected.splitlines())
        head += "python3 %{source}/test/property/run_case.py | FileCheck %s\n\n" + checks
    else:
        head += "graft-opt\n"
    return head + "\n" + source


def print_reasons(cases):
    """How often each op was applied and refused, and why; and why cases went unjudged."""

    def tally(messages):
        kinds = Counter(re.sub(r"-?\d+", "N", message)[:110] for message in messages)
        for message, count in kinds.most_common():
            print(f"  {count:5}  {message}")

    applied = Counter(step.op for case in cases for step, _ in case.applied)
    refused = [(step.op, message) for case in cases for step, message in case.refused]
    for op in sorted(applied.keys() | dict(refused).keys()):
        messages = [message for name, message in refused if name == op]
        print(f"{op}: {applied[op]} applied, {len(messages)} refused")
        tally(messages)
    print("unjudged:", *(case.index for case in cases if case.unjudged))
    tally(case.unjudged for case in cases if case.unjudged)


def closing_line(cases):
    def outcome(case):
        if case.failure:
            return "failed"
        if case.unjudged:
            return "unjudged"
        return "applied" if case.applied else "refused"

    count = Counter(map(outcome, cases))
    return (
        f"{len(cases)} cases run: {count['applied']} applied, {count['refused']} refused, "
        f"{count['unjudged']} unjudged, {count['failed']} failed "
        f"(steps: {sum(len(case.applied) for case in cases)} applied, "
        f"{sum(len(case.refused) for case in cases)} refused)"
    )
