"""What whole models cost to compile, in CPU seconds, with the programs that graft-opt starts."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from workloads import CHAINS, encoder, insertions


def seconds(graft, folder, text, config, *flags):
    path = folder / "in.mlir"
    path.write_text(text)
    command = [graft, path, f"--config={config}", "--emit=shared", *flags, "-o", folder / "out.so"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(graft, folder, config):
    """Yields a name, a figure, and the figure that it is set against."""

    def cost(text, *flags):
        return seconds(graft, folder, text, config, *flags)

    yield "72 encoder layers, against one", cost(encoder(72)), cost(encoder(1))
    yield "2,000 insertions, against 20", cost(insertions(2000)), cost(insertions(20))
    distinct, cache = CHAINS["layers that all differ"], f"--cache-dir={folder}/{config}"
    cold = cost(distinct(100), cache)
    yield "20 distinct layers from the cache, against none", cost(distinct(100), cache), cold
    yield "The same with a layer added", cost(distinct(105), cache), cold


def main():
    graft = Path(sys.argv[1]) / "graft-opt"
    print("| Payload | Config | Time | Against | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for config in ("cpu", "cuda"):
            for name, time, base in measure(graft, Path(scratch), config):
                figures = f"{time:.2f} s | {base:.2f} s | {time / base:.2f}"
                print(f"| {name} | `{config}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
