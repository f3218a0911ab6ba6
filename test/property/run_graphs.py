"""Runs seeded random graphs through graft-run, and compares them with NumPy.

    run_graphs.py --config cuda --device sim --seeds 0:100 --bin build/bin

The graphs have Linalg and tensor ops, loops, branches, foralls, calls and globals. The expected
values share no code with Graft or MLIR. A wrong result, a crash, a timeout or a refusal is a
failure, since every graph is one that docs/payloads.md promises to take.
"""

import argparse
import collections
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from graphs.graph import Graph
from graphs.layers import Attention, Layer
from graphs.program import Program, difference, shrunk


def start(tool, words, options, folder):
    return subprocess.run(
        [options.bin.resolve() / tool, *words],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=options.timeout,
        check=False,
    )


def run(program, options, folder):
    """Returns the verdict, its details and the arguments of graft-run."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    config = [f"--config={options.config}", *(f"--set={setting}" for setting in options.set)]
    words = [*program.write(folder), *config]
    words += [f"--device={options.device}"] * bool(options.device)
    try:
        done = start("graft-run", words, options, folder)
    except subprocess.TimeoutExpired:
        return "timeout", f"no end after {options.timeout} s", words
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "error" in line.lower()]
        crashed = done.returncode != 1 or "crash" in done.stderr
        return "crash" if crashed else "refused", (errors or [done.stderr])[0][:300], words
    for i, result in enumerate(program.results):
        if message := difference(result, np.load(folder / f"out{i}.npy")):
            return "wrong", f"result {i}: {message}", words
    if options.assemble:
        made = start("graft-opt", ["graph.mlir", *config, "-o", "binary"], options, folder)
        if made.returncode or made.stderr:
            return "warned", made.stderr[:300], words
    return "right", "", words


def judge(options, seed):
    graph = options.family(seed)
    program = Program(graph, graph.results)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "run"
        verdict, details, words = run(program, options, folder)
        if verdict == "right":
            return verdict
        while options.reduce:
            failing = (p for p in shrunk(program) if run(p, options, folder)[0] == verdict)
            if not (smaller := next(failing, None)):
                verdict, details, words = run(program, options, folder)
                break
            program = smaller
        saved = options.keep / f"{Path(options.config).stem}-{seed}"
        note = f"// graft-run {' '.join(words)}\n// Seed {seed}, {verdict}: {details}\n"
        (folder / "graph.mlir").write_text(program.text() + note)
        shutil.rmtree(saved, ignore_errors=True)
        shutil.copytree(folder, saved)
    print(f"seed {seed}: {verdict}: {details} ({saved})", flush=True)
    return verdict


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--config", default="cpu")
    parser.add_argument("--device")
    parser.add_argument(
        "--layers",
        dest="family",
        action="store_const",
        const=Layer,
        default=Graph,
        help="draw softmaxes, norms and attentions",
    )
    parser.add_argument(
        "--attentions", dest="family", action="store_const", const=Attention, help="only those"
    )
    parser.add_argument(
        "--assemble", action="store_true", help="also make the binary, and fail if ptxas warns"
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--seeds", default="0:20", metavar="A:B", help="from A up to, without, B")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), metavar="DIR")
    parser.add_argument("--keep", type=Path, default=Path("build/graph-failures"), metavar="DIR")
    parser.add_argument("--timeout", type=int, default=120, metavar="SECONDS")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--reduce", action="store_true", help="shrink a failure before saving it")
    parser.add_argument("--print", action="store_true", help="print the graphs, and run nothing")
    options = parser.parse_args()
    seeds = range(*map(int, options.seeds.split(":")))
    if options.print:
        for seed in seeds:
            graph = options.family(seed)
            print(f"// Seed {seed}\n{Program(graph, graph.results).text()}// -----")
        return 0
    with ProcessPoolExecutor(options.jobs) as pool:
        verdicts = collections.Counter(pool.map(partial(judge, options), seeds))
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return int(set(verdicts) != {"right"})


if __name__ == "__main__":
    sys.exit(main())
