"""The record of a run, and the config with the fastest params."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from .manifest import fail, get_params

RECORD_VERSION = 1
NOISE = 0.02  # A smaller gain changes no param.


def choose_params(cases: Any) -> dict[str, str]:
    """The params of the variants that beat the defaults, by the geometric mean over their cases.

    A variant that was wrong in any case is out. One that is better goes first, and keeps out the
    others that set any of its params. One for a chip of its own is held against that chip's
    defaults, and only if those win.
    """
    gains: dict[tuple[tuple[str, str], ...], list[float]] = {}
    for case in cases:
        entries = [(tuple(get_params(v).items()), v) for v in case["variants"] + case["checks"]]
        times = {params: variant["ms"] for params, variant in entries if "ms" in variant}
        for params, variant in entries:
            chip = tuple(pair for pair in params if pair[0] == "chip")
            base = () if params == chip else chip
            if variant["status"] in ("wrong", "failed"):
                gains.setdefault(params, []).append(-math.inf)
            elif "ms" in variant and base in times:
                gains.setdefault(params, []).append(math.log(times[base] / variant["ms"]))
    means = {params: sum(logs) / len(logs) for params, logs in gains.items()}
    chosen: dict[str, str] = {}
    for params in sorted(means, key=lambda p: ([k for k, _ in p] != ["chip"], -means[p])):
        new = {key: value for key, value in params if key != "chip" or len(params) == 1}
        fits = all(key in new or chosen.get(key) == value for key, value in params)
        if means[params] > NOISE and fits and not new.keys() & chosen.keys():
            chosen |= new
    return chosen


def format_config(record: Any) -> str:
    params = {"chip": f"sm_{record['gpu']['capability']}"} | choose_params(record["cases"])
    description = json.dumps(f"The params that were fastest on {record['gpu']['name']}.")
    lines = ["version: 1", f"description: {description}", "extends: cuda", "params:"]
    return "\n".join([*lines, *(f"  {key}: {value}" for key, value in params.items()), ""])


def save(record: Any, options: argparse.Namespace) -> None:
    for case in record["cases"]:
        variants = enumerate(case["variants"])
        times = {i: v["ms"] for i, v in variants if v["status"] == "ok" and "ms" in v}
        case["best"] = min(times, key=times.__getitem__, default=None)
    texts = json.dumps(record, indent=1) + "\n", format_config(record)
    for path, text in zip((options.json, options.config), texts, strict=True):
        try:
            if path:
                Path(f"{path}.partial").write_text(text)
                Path(f"{path}.partial").replace(path)
        except OSError as error:
            fail(f"cannot write {path}: {error.strerror}")
