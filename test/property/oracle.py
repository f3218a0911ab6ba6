"""Works off the plans of a batch of cases, and judges each step.

A step must end in valid IR that prints what the payload printed, or in a refusal: a silenceable
error at the schedule that leaves the payload as it was. Each step is a run of its own, so a fault
is blamed on the step that has it.
"""

import re

from case import Failure
from evaluate import STOCK, evaluate, is_finite, same_numbers
from steps.writer import with_schedule
from tools import run_opt

VERIFIER_ERROR = re.compile(r"'transform\.[\w.]+' op ")


def work_off(cases, interpreter):
    for case, answer in zip(cases, run_opt([STOCK], [c.payload for c in cases]), strict=True):
        if answer.body:
            case.payload = answer.body
        else:
            case.unjudged, case.plan = f"the payload is invalid: {answer.error}", []
    while active := [case for case in cases if case.plan and not case.failure]:
        take_steps([(case, case.plan.pop(0)(case)) for case in active], interpreter)


def judge(cases, interpreter):
    work_off(cases, interpreter)
    compare_numbers([case for case in cases if case.applied and not case.failure])


def fail(case, step, problem):
    case.failure = Failure(step, case.payload, problem)


def take_steps(moves, interpreter):
    def attempt(moves, mode):
        texts = [with_schedule(case.payload, step, mode) for case, step in moves]
        return zip(moves, run_opt(interpreter, texts), strict=True)

    changes, refusals = [], []
    for (case, step), answer in attempt(moves, "propagate"):
        if answer.body and step.unsound:
            fail(case, step, f"was applied, and {step.unsound}")
        elif answer.body:
            changes.append((case, step, answer.body))
        elif answer.crashed:
            fail(case, step, answer.error)
        elif answer.error_line < case.payload.count("\n"):
            fail(case, step, f"gave an error that is not at the schedule: {answer.error}")
        else:
            case.refused.append((step, answer.error))
            if not VERIFIER_ERROR.search(answer.error):
                refusals.append((case, step))

    for (case, step), answer in attempt(refusals, "suppress"):
        if not answer.body:
            fail(case, step, f"could not be suppressed: {answer.error}")
        elif answer.body != case.payload and step.atomic:
            fail(case, step, f"changed the payload, and refused: {case.refused[-1][1]}")
        elif answer.body != case.payload:
            case.plan = []
            changes.append((case, step, answer.body))

    reread = run_opt([STOCK], [body for _, _, body in changes])
    for (case, step, _), answer in zip(changes, reread, strict=True):
        if not answer.body:
            fail(case, step, f"printed invalid IR: {answer.error}")
        elif step.keeps_meaning:
            case.applied.append((step, case.payload))
            case.payload, case.focus = answer.body, step.focus
        else:
            case.plan = []


def agrees(case, expected, run):
    tolerance = 1e-2 if "f16" in case.payload else 1e-4
    return run.printed is not None and same_numbers(expected, run.printed, tolerance)


def compare_numbers(cases):
    cases = [case for case in cases if case.payload != case.applied[0][1]]
    before = evaluate([case.applied[0][1] for case in cases])
    after = evaluate([case.payload for case in cases])
    for case, old, new in zip(cases, before, after, strict=True):
        if old.printed is None:
            case.unjudged = f"the payload does not run: {old.died or old.not_compiled}"
        elif not is_finite(old.printed):
            case.unjudged = "the payload overflows"
        elif new.not_compiled:
            case.unjudged = f"stock cannot lower the result: {new.not_compiled}"
        elif not agrees(case, old.printed, new):
            blame_first_wrong_step(case)


def blame_first_wrong_step(case):
    """Runs the payload alone after each step, since a neighbour may have spoilt the batch."""
    expected = evaluate([case.applied[0][1]])[0].printed
    results = [before for _, before in case.applied[1:]] + [case.payload]
    for (step, before), result in zip(case.applied, results, strict=True):
        [run] = evaluate([result])
        if not run.not_compiled and not agrees(case, expected, run):
            problem = f"gave a program that {run.died or 'prints other numbers'}"
            case.failure = Failure(step, before, problem, expected)
            return
