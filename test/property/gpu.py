"""The suite of kernels: Graft refuses, or the simulator computes what the payload did.

The steps are judged one at a time as in the other suites. Those that were applied then go to
`graft-run --check`, which runs the threads in two orders, with its sanitizer on.
"""

import re
from pathlib import Path
from random import Random

from case import Case, Failure, Focus, Step
from oracle import work_off
from payloads import kernels, layers, staging
from steps import mapping, prefetching
from steps.writer import with_schedule
from suites import planned
from tools import crashed, describe_crash, run

BATCH = 16
SECONDS = 60
SCHEDULE = ["--graft-interpreter", "--test-transform-dialect-erase-schedule"]
KERNEL = [f"--config={Path(__file__).resolve().with_name('kernel.yaml')}"]
# What is left of a payload when a step that a kernel needs was refused, and a stack buffer of
# dynamic size, which the cuda target does not take.
UNFINISHED = re.compile(r"scf\.forall|memref\.alloc(\(|a\(%)|memref\.alloca\(.*(workgroup>|, 3)>")


def _some(rng, probability, *steps):
    return [step for step in steps if rng.random() < probability]


def _launching(rng, has_launch=False):
    """The steps that every kernel needs; buffers may become globals at any point."""
    steps = [mapping.map_forall_to_blocks, mapping.map_nested_forall_to_threads]
    if has_launch:
        rng.shuffle(steps)
    steps.insert(rng.choice([0, 1, 2, 2]), mapping.alloca_to_global)
    return steps


def phases(rng):
    payload = kernels.phased_kernel(rng)
    steps = _launching(rng, "gpu.launch" in payload)
    steps = _some(rng, 0.7 * ("memref.alloc(" in payload), mapping.multibuffer) + steps
    for step in _some(rng, 0.2, mapping.insert_barrier, mapping.hoist_transfers):
        steps.insert(rng.randint(0, len(steps)), step)
    if "vector" in payload:
        last = _some(rng, 0.7, mapping.hoist_transfers)
        last += _some(rng, 0.8 * ("{sums}" in payload), mapping.stage_reads)
        steps += [mapping.clean, *rng.sample(last, len(last))]
    return payload, steps, KERNEL


def promote(rng):
    """Promotes a block's tile, a thread's tile, or both."""
    early = rng.random() < 0.75
    steps = [mapping.tile_to_blocks, *_some(rng, 0.7, mapping.tile_reduction)]
    if early:
        steps += [mapping.promote, *_some(rng, 0.6, mapping.tile_copies_to_threads)]
    steps += [mapping.tile_to_threads, *_some(rng, 0.25 if early else 1, mapping.promote)]
    return kernels.product_on_buffers(rng), steps + _launching(rng), KERNEL


def prefetch(rng):
    steps = [prefetching.create_async_groups, prefetching.pipeline_shared_memory_copies]
    return staging.staged_loop(rng), steps, KERNEL


def cuda(rng):
    return layers.contraction_with_epilogue(rng), [], ["--config=cuda", *layers.tile_params(rng)]


FAMILIES = {"phases": phases, "promote": promote, "prefetch": prefetch, "cuda": cuda}
WEIGHTS = {"phases": 3, "promote": 1, "prefetch": 1, "cuda": 1}


def _make_case(families, seed, index):
    rng = Random(f"gpu {seed} {index}")
    [family] = rng.choices(families, [WEIGHTS[name] for name in families])
    payload, steps, config = FAMILIES[family](rng)
    plan = [planned(step, careful=rng.random() < 0.6) for step in steps]
    return Case(index, rng, payload, Focus(), plan, twins_only=True, config=config, family=family)


def _joined(case):
    """One step that does all that was applied."""
    lines = []
    for step, _ in case.applied:
        lines += ["transform.sequence %root : !op failures(suppress) {", "^bb0(%same: !op):"]
        lines += [*step.lines, "}"]
    return Step(f"{case.family}_kernel", tuple(lines), case.focus, False, True, "")


def _first_error(result):
    found = re.search(r"error: (.*)", result.stderr)
    return found[1] if found else (result.stderr + result.stdout).strip().partition("\n")[0]


def _simulate(case, folder):
    if case.applied and UNFINISHED.search(case.payload):
        case.applied = []
        return
    step = _joined(case)
    before = case.applied[0][1] if case.applied else case.payload
    source, flags = with_schedule(before, step, "suppress"), SCHEDULE + case.config
    checking = (*flags, "--device=sim", "--check", f"--seed={case.index}")
    result = run([folder / "graft-run", "-", *checking], source, SECONDS)
    if result.returncode == 0:
        case.applied.append((step, before))
        return

    # The status does not tell a wrong result from a program that was not compiled.
    compiled = run([folder / "graft-opt", *flags, "--emit=llvm"], source, SECONDS)
    if crashed(result) or crashed(compiled):
        problem = describe_crash(result if crashed(result) else compiled)
        case.failure = Failure(step, before, problem, config=checking)
    elif compiled.returncode == 0:
        case.failure = Failure(step, before, f"gave: {_first_error(result)}", config=checking)
    elif case.applied:
        case.unjudged = f"the kernel does not compile: {_first_error(compiled)}"
    else:
        case.refused.append((step, _first_error(compiled)))


def run_cases(families, seed, indices, folder):
    """The judged cases. The same arguments always give the same ones."""
    cases = [_make_case(families, seed, index) for index in indices]
    is_scheduled = [bool(case.plan) for case in cases]
    work_off(cases, [folder / "graft-opt", "--graft-interpreter"])
    for case, had_plan in zip(cases, is_scheduled, strict=True):
        if not case.failure and not case.unjudged and (case.applied or not had_plan):
            _simulate(case, folder)
    return cases


def starved_families(cases, families):
    """Those with enough cases to tell, of which under half ran on the simulator."""

    def is_starved(family):
        own = [case for case in cases if case.family == family]
        ran = [case for case in own if case.applied and not case.unjudged]
        return len(own) >= 10 and 2 * len(ran) < len(own)

    return list(filter(is_starved, families))
