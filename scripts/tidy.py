"""Runs clang-tidy on the project's sources, and skips those whose inputs passed before."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TIDY = "clang-tidy-22"
PLUGIN_SOURCE = ROOT / "scripts/TidyScope.cpp"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graft/tidy"


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def cache_entry(*inputs: object) -> Path:
    return CACHE / hashlib.sha256(repr(inputs).encode()).hexdigest()


def build_plugin(flags: list[str], plugin: Path) -> None:
    # Checkouts share the cache, so the file appears only once it is whole.
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        output = Path(folder) / plugin.name
        command = ["clang++-22", *flags, "-shared", "-fPIC", str(PLUGIN_SOURCE), "-o", str(output)]
        if subprocess.run(command, check=False).returncode:
            sys.exit(f"cannot build {PLUGIN_SOURCE}, which needs Clang's headers; run ./dev setup")
        output.replace(plugin)


def included_files() -> dict[Path, list[Path]]:
    """Maps each compiled source to the project's files that it read, generated ones too."""
    result = {}
    for record in output_of("ninja", "-C", str(BUILD), "-t", "deps").split("\n\n"):
        files = [Path(os.path.normpath(BUILD / line.strip())) for line in record.splitlines()[1:]]
        own = [file for file in files if ROOT in file.parents and "cmake_pch" not in file.name]
        result.update({file: own for file in own if file.suffix in (".c", ".cpp")})
    return result


def check(plugin: Path, arguments: list[str], passed: Path) -> bool:
    if passed.exists():
        return True
    command = [TIDY, f"--load={plugin}", "--quiet", "--header-filter=.*", *arguments]
    # Huge pages for the heap save about 8% of the time.
    env = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=env)
    if result.returncode:
        print(result.stdout, result.stderr, flush=True)
        return False
    passed.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    wanted = [path.resolve() for path in parser.parse_args().paths]

    def is_wanted(source: Path) -> bool:
        return BUILD not in source.parents and any(map(source.is_relative_to, wanted))

    CACHE.mkdir(parents=True, exist_ok=True)
    headers = output_of("llvm-config-22", "--includedir").strip()
    flags = ["-isystem", headers, "-std=c++20", "-fno-rtti", "-DNDEBUG"]
    version = output_of(TIDY, "--version").splitlines()[0]
    plugin = cache_entry(version, flags, digest(PLUGIN_SOURCE)).with_suffix(".so")
    if not plugin.exists():
        build_plugin(flags, plugin)

    # Each job is clang-tidy's arguments, and the file that records that they passed.
    settings = [plugin.name, digest(ROOT / ".clang-tidy")]
    jobs = {}
    if is_wanted(PLUGIN_SOURCE):
        jobs[PLUGIN_SOURCE] = [str(PLUGIN_SOURCE), "--", *flags], cache_entry(settings)
    includes = included_files()
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if not is_wanted(source):
            continue
        if source not in includes:
            sys.exit(f"{source} is not built; run ./dev build")
        inputs = sorted({digest(file) for file in includes[source]})
        command = entry["command"].replace(str(ROOT), "")
        jobs[source] = ["-p", str(BUILD), str(source)], cache_entry(settings, command, inputs)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda job: check(plugin, *job), jobs.values()))
    print(f"clang-tidy: {verdicts.count(True)} of {len(verdicts)} files are clean")
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
