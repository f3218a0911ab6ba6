"""A stand-in for libcuda.so.1. It checks contexts, handles, bounds and limits, and logs each call.

No kernel runs: a launch only adds a millisecond to the library's `standInClock`.
"""

import json
import re
from pathlib import Path

from harness import output_of


def parameter_bytes(argument):
    if argument["shape"] is not None or argument["element_type"] == "index":
        return 8
    return -(-int(re.search(r"\d+", argument["element_type"])[0]) // 8)


class StandIn:
    def __init__(self, folder):
        """Builds the library in `folder`."""
        self.folder = Path(folder)
        self.log = self.folder / "calls.jsonl"
        output_of(
            *("clang", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1"),
            *(Path(__file__).with_suffix(".c"), "-o", self.folder / "libcuda.so.1"),
        )

    def environment(self, *descriptions, chip=80, fail=None):
        """The variables for a process that is to find it. Empties the log.

        `descriptions` are the paths of the launch descriptions of the kernels that it is to know.
        `fail` is (function or "*", which call from 1 or 0 for each, CUresult).
        """
        self.log.write_text("")
        kernels = "".join(
            f" {kernel['name']}:{''.join(str(parameter_bytes(a)) for a in kernel['arguments'])} "
            for path in descriptions
            for kernel in json.loads(Path(path).read_text())["kernels"]
        )
        return {
            "LD_LIBRARY_PATH": str(self.folder),
            "STAND_IN_LOG": str(self.log),
            "STAND_IN_KERNELS": kernels,
            "STAND_IN_CHIP": str(chip),
            "STAND_IN_FAIL": " ".join(map(str, fail or ())),
        }

    def calls(self, name=None):
        """In order, each with its `name`, `context`, `result` and details."""
        calls = map(json.loads, self.log.read_text().splitlines())
        return [call for call in calls if name in (None, call["name"])]

    def live_sizes(self):
        """The sizes of the allocations that were not freed."""
        live = {}
        for call in self.calls():
            if "size" in call:
                live[call["pointer"]] = call["size"]
            elif "pointer" in call:
                del live[call["pointer"]]
        return sorted(live.values())
