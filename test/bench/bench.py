"""Runs the benchmarks. Those here time the tools; runs alternate, and each figure is a median."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from workloads import CHAINS, SHAPES, mlp, write_convolutions

SOURCE = Path(__file__).resolve().parents[2]
EXAMPLE = SOURCE / "configs/examples/linear_relu.mlir"
PARTS = [
    "start",
    "cpu",
    "layers",
    "networks",
    "python",
    "tune",
    "gpu",
    "lengths",
    "compiling",
    "weights",
    "interpreter",
    "twins",
    "reference",
]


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
    print("| 10,000 matmuls in | Graft | Stock, checks off | Ratio | Memory ratio ", end="")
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
    print("| Chain | Config | 100 ops | 1,000 ops | Ratio |\n|---|---|---|---|---|")
    for name, make in CHAINS.items():
        files = [folder / "short.mlir", folder / "long.mlir"]
        for file, length in zip(files, (100, 1000), strict=True):
            file.write_text(make(length))
        for config in ("cuda", "cpu"):
            commands = [[graft, file, f"--config={config}", "-o", folder / "out"] for file in files]
            short, long = medians(commands[:1], rounds=3)[0].cpu, measure(commands[1]).cpu
            print(
                f"| {name} | {config} | {short:.2f} s | {long:.2f} s | {long / short:.1f} |",
                flush=True,
            )


def compare_weights(graft, stock, folder):
    """The peer only reads the text that holds the weights, and writes it as bytecode."""
    whole, bare, weights = write_convolutions(folder, layers=25)
    commands = {"mlir-opt, to bytecode": [stock, whole, "--emit-bytecode"]}
    for config in ("cpu", "cuda"):
        flags = [graft, f"--config={config}", "--emit=shared"]
        commands[f"{config}, from the text"] = [*flags, whole]
        commands[f"{config}, --weights"] = [*flags, bare, f"--weights={weights}"]
        commands[f"{config}, --weights --external-weights"] = [
            *commands[f"{config}, --weights"],
            "--external-weights",
        ]
    costs = medians([[*words, "-o", folder / "out"] for words in commands.values()], rounds=3)
    print("| 100 MiB of weights | CPU time | Ratio | Peak memory | Ratio |\n|---|---|---|---|---|")
    for name, cost in zip(commands, costs, strict=True):
        print(
            f"| {name} | {cost.cpu:.2f} s | {cost.cpu / costs[0].cpu:.2f} "
            f"| {cost.mebibytes:.0f} MiB | {cost.mebibytes / costs[0].mebibytes:.2f} |"
        )


def compare_start(graft, stock):
    ours, theirs = (1000 * cost.wall for cost in medians([[graft], [stock]], rounds=100))
    print(f"Start-up on an empty module, all plugins loaded: {ours:.0f} ms")
    print(f"  mlir-opt: {theirs:.0f} ms; ratio {ours / theirs:.2f}")
    (compiling,) = medians([[graft, EXAMPLE, "--config=cuda", "--emit=ptx"]], rounds=10)
    print(f"{EXAMPLE.name} to PTX: {1000 * compiling.wall:.0f} ms")


def time_reference(tools, folder):
    """What --check adds to a run: compiling the reference, and running it once."""
    for element in ("f32", "bf16"):
        file = folder / "mlp.mlir"
        file.write_text(mlp(element))
        (cost,) = medians([[tools / "graft-run", file, "--config=reference"]], rounds=3)
        print(f"The reference of three 256x1024x1024 layers in {element}: {cost.cpu:.2f} s")


def run_script(path, *arguments):
    subprocess.run([sys.executable, path, *arguments], check=True)


def compare_frameworks(tools, part):
    python = SOURCE / ".deps/peers/bin/python"
    if not python.exists():
        return print("Skipped: ./dev bench could not install PyTorch and ONNX Runtime.")
    return subprocess.run([python, SOURCE / "test/bench/networks.py", tools, part], check=True)


def report_gpu_kernels(graft, folder):
    """Without a GPU, what can be shown is what the cubins hold."""
    bundle = folder / "bundle"
    make = SOURCE / "scripts/gpu_bundle/make.py"
    run_script(make, f"--graft-opt={graft}", "--chips=sm_90", "-o", bundle)
    run_script(bundle / "run.py", "--report")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of graft-opt")
    parser.add_argument("--with-checked", action="store_true", help="time stock's checks too")
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part")
    args = parser.parse_args()
    graft = args.tools / "graft-opt"
    stock = Path(subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip())
    stock /= "mlir-opt"

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        parts = {
            "start": lambda: compare_start(graft, stock),
            "cpu": lambda: run_script(SOURCE / "test/bench/gemm.py", args.tools),
            "layers": lambda: compare_frameworks(args.tools, "layers"),
            "networks": lambda: compare_frameworks(args.tools, "networks"),
            "python": lambda: run_script(SOURCE / "test/bench/calls.py", args.tools),
            "tune": lambda: run_script(SOURCE / "test/bench/tune.py", args.tools),
            "gpu": lambda: report_gpu_kernels(graft, folder),
            "lengths": lambda: compare_lengths(graft, folder),
            "compiling": lambda: run_script(SOURCE / "test/bench/compiling.py", args.tools),
            "weights": lambda: compare_weights(graft, stock, folder),
            "interpreter": lambda: compare_interpreters(graft, stock, folder, args.with_checked),
            "twins": lambda: run_script(SOURCE / "test/bench/twins.py", args.tools),
            "reference": lambda: time_reference(args.tools, folder),
        }
        for name in args.only or PARTS:
            print(f"\n## {name}\n", flush=True)
            parts[name]()


if __name__ == "__main__":
    main()
