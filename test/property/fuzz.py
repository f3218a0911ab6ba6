"""Applies random schedules to random payloads. Each must keep the numbers or be cleanly refused.

A case counts as applied if a step changed it and the numbers held, as refused if no step did, and
as unjudged if its IR is valid but cannot be run: by stock MLIR, or for the suite `gpu` by
graft-run's simulator. Exits with 1 on a failure.
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gpu
from evaluate import STOCK
from oracle import judge
from report import closing_line, lit_test, print_reasons
from suites import SUITES, make_case

BATCH = 64
GPU = "gpu"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=Path, default=Path("build/bin"), help="the folder of graft-opt")
    add("--seed", type=int, default=1)
    add("--cases", type=int, default=200)
    add("--first", type=int, default=0, help="the number of the first case")
    add("--suite", choices=[*SUITES, GPU], default="linalg")
    add(
        "--ops",
        help="test only these ops, as in pad,vectorize; others still prepare for them. "
        "For gpu, these families: phases, promote, prefetch, cuda",
    )
    add("--stock", action="store_true", help="test stock mlir-opt, which has faults to find")
    add("--jobs", type=int, default=os.cpu_count())
    add("--save", type=Path, metavar="DIR", help="write the lit tests here, and not to the output")
    add("--reasons", action="store_true", help="tally each op's refusals by their message")
    args = parser.parse_args()

    if args.suite == GPU and args.stock:
        parser.error("the suite gpu needs Graft's own ops, so it cannot test stock mlir-opt")
    known = list(gpu.FAMILIES if args.suite == GPU else SUITES[args.suite])
    args.chosen = [op.rpartition(".")[2] for op in args.ops.split(",")] if args.ops else known
    if unknown := [op for op in args.chosen if op not in known]:
        parser.error(f"the suite {args.suite} has no op {unknown[0]}; it has {', '.join(known)}")
    if not args.stock and not (args.bin / "graft-opt").exists():
        parser.error(f"{args.bin / 'graft-opt'} is not built")
    return args


def report_failure(case, args):
    again = f"--suite {args.suite} --seed {args.seed} --first {case.index} --cases 1"
    again += f" --ops {args.ops}" * bool(args.ops) + " --stock" * args.stock
    print(f"FAIL ({again}): {case.failure.step.op} {case.failure.problem}", flush=True)
    if args.save:
        args.save.mkdir(parents=True, exist_ok=True)
        name = f"{case.failure.step.op}-{args.seed}-{case.index}.mlir"
        (args.save / name).write_text(lit_test(case.failure))
    else:
        print(lit_test(case.failure), flush=True)


def main():
    args = parse_arguments()
    if args.stock:
        interpreter = [STOCK, "--transform-interpreter"]
    else:
        interpreter = [args.bin / "graft-opt", "--graft-interpreter"]

    def run_batch(indices):
        if args.suite == GPU:
            return gpu.run_cases(args.chosen, args.seed, indices, args.bin)
        batch = [make_case(args.suite, args.chosen, args.seed, i, not args.stock) for i in indices]
        judge(batch, interpreter)
        return batch

    indices = range(args.first, args.first + args.cases)
    cases = []
    with ThreadPoolExecutor(args.jobs) as pool:
        size = gpu.BATCH if args.suite == GPU else BATCH
        batches = (indices[start : start + size] for start in range(0, args.cases, size))
        for batch in pool.map(run_batch, batches):
            cases += batch
            for case in batch:
                if case.failure:
                    report_failure(case, args)
    if args.reasons:
        print_reasons(cases)
    is_blind = sum(bool(case.unjudged) for case in cases) > 5 + len(cases) // 10
    if is_blind:
        print("FAIL: too many cases are unjudged for the run to mean much; --reasons says why")
    if args.suite == GPU and (starved := gpu.starved_families(cases, args.chosen)):
        is_blind = True
        print(f"FAIL: under half of the cases of {', '.join(starved)} ran; --reasons says why")
    print(closing_line(cases))
    return int(is_blind or any(case.failure for case in cases))


if __name__ == "__main__":
    sys.exit(main())
