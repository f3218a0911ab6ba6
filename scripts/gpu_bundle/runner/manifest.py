"""A bundle's cases, and the ways to run them."""

import fnmatch
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

MANIFEST_VERSION = 1
FOLDER = Path(__file__).resolve().parents[1]
FLOATS = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
TYPES = FLOATS | {"i1": "bool", "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64"}
# The ways to run a variant: as its launch description says, by a call of its library, and by the
# replay of such a call as a CUDA graph.
DESCRIPTION, LIBRARY, GRAPH = "description", "library", "graph"


def fail(message: str) -> NoReturn:
    print(f"run.py: error: {message}", file=sys.stderr)
    sys.exit(2)


class Task(NamedTuple):
    case: Any
    binaries: list[tuple[Any, str]]
    way: str
    is_timed: bool = False


def read_cases(pattern: str) -> Any:
    path = FOLDER / "manifest.json"
    try:
        manifest = json.loads(path.read_text())
    except (OSError, ValueError) as error:
        fail(f"cannot read {path}: {error}")
    if manifest.get("version") != MANIFEST_VERSION:
        fail(f"expected {path} to have version {MANIFEST_VERSION}, got {manifest.get('version')}")
    cases = [case for case in manifest["cases"] if fnmatch.fnmatchcase(case["name"], pattern)]
    if not cases:
        names = ", ".join(case["name"] for case in manifest["cases"])
        fail(f"no case matches '{pattern}'; the bundle has {names}")
    return cases


def get_params(variant: Any) -> dict[str, str]:
    return dict(flag.removeprefix("--set=").split("=", 1) for flag in variant["flags"])


def name_variant(variant: Any) -> str:
    return " ".join(flag.removeprefix("--set=") for flag in variant["flags"]) or "defaults"


def choose_binaries(builds: Any, capability: int) -> list[tuple[Any, str]]:
    """The builds and files that can run on a GPU, best first. 86 stands for sm_86.

    A cubin runs on later chips of its major version, and PTX on all later ones. A chip's suffix
    limits both: `a` to that chip, and `f` to its major version.
    """
    choices = []
    for build in builds:
        chip = build["chip"]
        number = int(chip.removeprefix("sm_").rstrip("af"))
        if number == capability or (number < capability and not chip.endswith("a")):
            same_major = number // 10 == capability // 10
            if same_major:
                choices.append(((1, number), build, build["cubin"]))
            if same_major or not chip.endswith("f"):
                choices.append(((0, number), build, build["ptx"]))
    return [(build, file) for _, build, file in sorted(choices, key=lambda c: c[0], reverse=True)]
