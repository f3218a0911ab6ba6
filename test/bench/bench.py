"""Times Graft beside stock mlir-opt. Runs alternate, and each figure is a median."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "configs/examples/linear_relu.mlir"


def medians(commands, rounds):
    times = [[] for _ in commands]
    for _ in range(rounds):
        for command, samples in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
            samples.append(time.perf_counter() - start)
    return [1000 * statistics.median(samples) for samples in times]


def main(tools):
    graft = tools / "graft-opt"
    folder = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()
    ours, theirs = medians([[graft], [Path(folder) / "mlir-opt"]], rounds=100)
    print(f"start-up on an empty module, all plugins loaded: {ours:.1f} ms")
    print(f"  mlir-opt: {theirs:.1f} ms; ratio {ours / theirs:.2f}")

    with tempfile.TemporaryDirectory() as scratch:
        command = [graft, EXAMPLE, "--config=cuda", "--emit=ptx", "-o", f"{scratch}/k.ptx"]
        (compiling,) = medians([command], rounds=10)
    print(f"{EXAMPLE.name} to PTX: {compiling:.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
