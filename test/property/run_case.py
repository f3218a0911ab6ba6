"""Runs the @main of the module on standard input as the fuzzer does, and prints its output."""

import sys

from evaluate import STOCK, evaluate
from tools import run_opt

if __name__ == "__main__":
    [answer] = run_opt([STOCK], [sys.stdin.read()])
    if not answer.body:
        sys.exit(f"the module is invalid: {answer.error}")
    [run] = evaluate([answer.body])
    if run.printed is None:
        sys.exit(f"the module does not run: {run.died or run.not_compiled}")
    print(run.printed)
