"""Runs clang-tidy on the project's sources, and skips those whose inputs passed before."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TIDY = "clang-tidy-22"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graft/tidy"


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def included_files() -> dict[Path, list[Path]]:
    """Maps each compiled source to the project's files that it read, generated ones too."""
    result = {}
    for record in output_of("ninja", "-C", str(BUILD), "-t", "deps").split("\n\n"):
        files = [Path(os.path.normpath(BUILD / line.strip())) for line in record.splitlines()[1:]]
        own = [file for file in files if ROOT in file.parents and "cmake_pch" not in file.name]
        result.update({file: own for file in own if file.suffix == ".cpp"})
    return result


def check(source: Path, key: str) -> bool:
    if (PASSED / key).exists():
        return True
    command = [TIDY, "--quiet", "-p", str(BUILD), "--header-filter=.*", str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout, result.stderr, flush=True)
        return False
    (PASSED / key).touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    wanted = [path.resolve() for path in parser.parse_args().paths]

    PASSED.mkdir(parents=True, exist_ok=True)
    settings = [output_of(TIDY, "--version").splitlines()[0], digest(ROOT / ".clang-tidy")]
    includes = included_files()
    keys = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if BUILD in source.parents or not any(source.is_relative_to(w) for w in wanted):
            continue
        if source not in includes:
            sys.exit(f"{source} is not built; run ./dev build")
        inputs = sorted({digest(file) for file in includes[source]})
        command = entry["command"].replace(str(ROOT), "")
        keys[source] = hashlib.sha256(repr([settings, command, inputs]).encode()).hexdigest()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(check, keys, keys.values()))
    print(f"clang-tidy: {verdicts.count(True)} of {len(verdicts)} files are clean")
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
