"""Times Graft beside stock mlir-opt. Runs alternate, and each figure is a median."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from workloads import CHAINS, SHAPES

EXAMPLE = Path(__file__).resolve().parents[2] / "configs/examples/linear_relu.mlir"


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def measure(command):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def medians(commands, rounds):
    runs = [[measure(command) for command in commands] for _ in range(rounds)]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*runs, strict=True)
    ]


def compare_interpreters(graft, stock, folder, with_checked):
    print("\n| 10,000 matmuls in | Graft | Stock, checks off | Ratio | Memory ratio ", end="")
    print("| Against 1,000 | Stock, checks on |\n|---|---|---|---|---|---|---|")
    for name, make in SHAPES.items():
        small, large = folder / "small.mlir", folder / "large.mlir"
        small.write_text(make(1000))
        large.write_text(make(10000))
        commands = [
            [graft, "--graft-interpreter", small],
            [graft, "--graft-interpreter", large],
            [stock, "--transform-interpreter=disable-expensive-checks=true", large],
        ]
        tenth, ours, theirs = medians(commands, rounds=3)
        checked = "not run"
        if with_checked:
            checked = f"{measure([stock, '--transform-interpreter', large]).cpu:.0f} s"
        print(
            f"| {name} | {ours.cpu:.1f} s | {theirs.cpu:.1f} s | {ours.cpu / theirs.cpu:.2f} "
            f"| {ours.mebibytes / theirs.mebibytes:.2f} | {ours.cpu / tenth.cpu:.1f} | {checked} |",
            flush=True,
        )


def compare_lengths(graft, folder):
    print("\n| Chain | Config | 100 ops | 1,000 ops | Ratio |\n|---|---|---|---|---|")
    for name, make in CHAINS.items():
        files = [folder / "short.mlir", folder / "long.mlir"]
        for file, length in zip(files, (100, 1000), strict=True):
            file.write_text(make(length))
        for config in ("cuda", "cpu"):
            commands = [[graft, file, f"--config={config}", "-o", folder / "out"] for file in files]
            short, long = (cost.cpu for cost in medians(commands, rounds=3))
            print(
                f"| {name} | {config} | {short:.2f} s | {long:.2f} s | {long / short:.1f} |",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of graft-opt")
    parser.add_argument("--with-checked", action="store_true", help="time stock's checks too")
    args = parser.parse_args()
    graft = args.tools / "graft-opt"
    folder = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()
    stock = Path(folder) / "mlir-opt"

    ours, theirs = (1000 * cost.wall for cost in medians([[graft], [stock]], rounds=100))
    print(f"Start-up on an empty module, all plugins loaded: {ours:.0f} ms")
    print(f"  mlir-opt: {theirs:.0f} ms; ratio {ours / theirs:.2f}")
    (compiling,) = medians([[graft, EXAMPLE, "--config=cuda", "--emit=ptx"]], rounds=10)
    print(f"{EXAMPLE.name} to PTX: {1000 * compiling.wall:.0f} ms", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        compare_lengths(graft, Path(scratch))
        compare_interpreters(graft, stock, Path(scratch), args.with_checked)


if __name__ == "__main__":
    main()
