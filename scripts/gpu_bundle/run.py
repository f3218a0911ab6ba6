#!/usr/bin/env python3
"""Checks the kernels in this folder against PyTorch, and times them beside it.

Needs Python 3.10, PyTorch, NumPy and NVIDIA's driver. The exit status is 1 if a kernel is wrong or
does not run, and 2 if nothing can be run.
"""

import argparse
import importlib
import sys
import time
from pathlib import Path
from typing import Any

from runner.manifest import (
    DESCRIPTION,
    FOLDER,
    GRAPH,
    LIBRARY,
    Task,
    choose_binaries,
    fail,
    get_params,
    name_variant,
    read_cases,
)
from runner.record import RECORD_VERSION, save
from runner.report import print_report, print_results
from runner.worker import Worker


def check_libraries_load(cases: Any) -> str | None:
    """Says why this machine cannot load the bundle's libraries, if it cannot."""
    builds = (b for case in cases for variant in case["variants"] for b in variant["builds"])
    try:
        if path := next((build["library"] for build in builds if "library" in build), None):
            importlib.import_module("graft").load(FOLDER / path)
    except Exception as error:
        return str(error)
    return None


def plan(cases: Any, record: Any) -> list[tuple[Task, Any]]:
    """Adds the cases to the record. Gives each check with its entry there, the defaults first."""
    capability = record["gpu"]["capability"]
    first: list[tuple[Task, Any]] = []
    rest: list[tuple[Task, Any]] = []
    for case in cases:
        entry = {key: case[key] for key in ("name", "flops", "bytes_moved")}
        record["cases"].append(entry := entry | {"best": None, "variants": [], "checks": []})
        for variant in case["variants"]:
            if not (binaries := choose_binaries(variant["builds"], capability)):
                continue
            build = binaries[0][0]
            is_plain = not entry["variants"] or list(get_params(variant)) == ["chip"]
            ways = [LIBRARY if build.get("needs_library") else DESCRIPTION]
            if "library" in build and "recording" not in case and is_plain:
                ways += [way for way in (LIBRARY, GRAPH) if way not in ways]
            for way in ways:
                own = {"flags": variant["flags"], "way": way, "status": "skipped"}
                entry["variants" if way == ways[0] else "checks"].append(own)
                is_first = way == ways[0] and is_plain
                (first if is_first else rest).append((Task(case, binaries, way), own))
    if not first and not rest:
        chips = {b["chip"]: 0 for case in cases for v in case["variants"] for b in v["builds"]}
        found = ", ".join(chips)
        fail(f"the GPU is sm_{capability}, but the bundle is for {found}; make it with --chips")
    return first + rest


def measure_all(cases: Any, options: argparse.Namespace) -> Any:
    """Checks every variant, and then times the right ones, for as long as it may."""
    deadline = time.monotonic() + 60 * options.minutes
    worker = Worker(options)
    if "status" in (gpu := worker.gpu):
        fail(f"{gpu['message']}; only --report works without PyTorch and a GPU")
    record: Any = {"version": RECORD_VERSION, "gpu": gpu, "cases": []}
    checks, refusal = plan(cases, record), check_libraries_load(cases)
    print("{name} (sm_{capability}), PyTorch {torch}, CUDA {cuda}".format(**gpu), flush=True)
    variants = {
        id(v)
        for case in record["cases"]
        if case["flops"] or case["bytes_moved"]
        for v in case["variants"]
    }
    timings = [(task._replace(is_timed=True), own) for task, own in checks if id(own) in variants]
    for task, own in checks + timings:
        if task.is_timed and own["status"] != "ok":
            continue
        if task.way != DESCRIPTION and refusal:
            own["message"] = refusal
            continue
        if not worker.process.is_alive() and time.monotonic() < deadline:
            worker = Worker(options)
        if time.monotonic() >= deadline:
            own["message"] = f"not {'timed' if task.is_timed else 'run'} within --minutes"
            continue
        if "status" not in (outcome := worker.gpu):
            worker.pipe.send(task)
            outcome = worker.receive(options.timeout)
        own |= outcome
        if own["status"] != "ok":
            worker.stop()
            print(f"{task.case['name']}, {name_variant(own)}: {own['status']}", flush=True)
        save(record, options)
    worker.stop()
    return record


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", action="store_true", help="only show what the kernels use")
    parser.add_argument("--cases", default="*", metavar="GLOB", help="the names of those to run")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write a record")
    parser.add_argument(
        "--config",
        type=Path,
        default="fastest.yaml",
        metavar="FILE",
        help="for the fastest params; default: %(default)s",
    )
    parser.add_argument("--minutes", type=float, default=9, help="start nothing after this long")
    parser.add_argument("--warmup", type=int, default=10, help="default: %(default)s calls")
    parser.add_argument("--repeats", type=int, default=50, help="default: %(default)s calls")
    parser.add_argument("--timeout", type=float, default=45, help="seconds for each variant")
    options = parser.parse_args()
    if options.warmup < 0 or options.repeats < 1 or min(options.timeout, options.minutes) <= 0:
        fail("expected --repeats, --timeout and --minutes to be positive, and --warmup at least 0")
    cases = read_cases(options.cases)
    if options.report:
        for case in cases:
            print_report(case)
        return 0

    record = measure_all(cases, options)
    save(record, options)
    for case in record["cases"]:
        print_results(case)
    variants, checks = (
        [v["status"] for c in record["cases"] for v in c[key]] for key in ("variants", "checks")
    )
    print(f"\n{variants.count('ok')} of {len(variants)} variants are right.")
    print(f"{checks.count('ok')} of {len(checks)} further runs of libraries and graphs are right.")
    print(f"The fastest params are in {options.config}.")
    return int({*variants, *checks} != {"ok"})


if __name__ == "__main__":
    sys.exit(main())
