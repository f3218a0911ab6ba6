"""Tunes a matmul from poor defaults, and races the result against the shipped config."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from gemm_payloads import named

SIDE = 768
# No option is 0, which would hand the search the shipped choice.
POOR = """
version: 1
extends: cpu
params:
  tile_rows: {default: 1, options: [2, 4, 6, 8, 12]}
  tile_vectors: {default: 1, options: [2, 3, 4]}
  block_columns: {default: 16, options: [64, 128, 256, 512]}
  block_depth: {default: 8, options: [32, 128, 256, 512]}
  unroll: {default: 1, options: [2, 4]}
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of graft-tune")
    parser.add_argument("--budget", type=float, default=110, help="seconds of tuning")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "m.mlir").write_text(named("matmul", *[f"{SIDE}x{SIDE}"] * 3))
        (folder / "poor.yaml").write_text(POOR)

        def run(tool, *flags):
            command = [args.tools.resolve() / tool, "m.mlir", *flags]
            return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout

        search = [f"--budget={args.budget}", f"--seed={args.seed}", "-o", "tuned.yaml"]
        run("graft-tune", "--config=poor.yaml", *search)
        trials = len((folder / "m.trials.jsonl").read_text().splitlines())
        configs = {"Poor defaults": "poor.yaml", "Tuned": "tuned.yaml", "Shipped": "cpu"}
        best = dict.fromkeys(configs, 0)
        for _ in range(3):
            for name, config in configs.items():
                record = json.loads(run("graft-run", f"--config={config}", "--bench", "--json"))
                best[name] = max(best[name], record["gflops"])

    print(f"| {SIDE}^3, {trials} trials in {args.budget:g} s | GFLOP/s | Of the shipped config |")
    print("|---|---|---|")
    for name, rate in best.items():
        print(f"| {name} | {rate:.0f} | {rate / best['Shipped']:.2f} |")


if __name__ == "__main__":
    main()
