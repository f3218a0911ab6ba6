"""Lowers the module on standard input with stock MLIR, runs its @main, and prints its output."""

import subprocess
import sys
from pathlib import Path

from lowering import lowering_flags


def output_of(*command, stdin=""):
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def run_main(module):
    """What @main prints."""
    folder = Path(output_of("llvm-config", "--libdir").strip())
    libraries = ",".join(str(folder / f"libmlir_{n}runner_utils.so") for n in ("", "c_"))
    lowered = output_of("mlir-opt", *lowering_flags(), stdin=module)
    return output_of(
        "mlir-runner", "-entry-point-result=void", f"-shared-libs={libraries}", stdin=lowered
    )


if __name__ == "__main__":
    sys.stdout.write(run_main(sys.stdin.read()))
