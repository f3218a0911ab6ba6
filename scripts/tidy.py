"""Runs clang-tidy on the project's sources, and skips those whose inputs passed before."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shlex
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


def list_sources(unit: Path) -> list[Path]:
    """The sources that a file of the compilation database stands for."""
    if not unit.name.endswith(".unity.cpp"):
        return [unit]
    names = re.findall(r'#include "(.*)"', unit.read_text())
    return [Path(os.path.normpath(unit.parent / name)) for name in names]


def read_flags(entry: dict[str, str]) -> list[str]:
    """The compiler's arguments, without its files."""
    words = shlex.split(entry["command"])
    output = words.index("-o")
    del words[output : output + 2]
    return [word for word in words[1:] if word not in ("-c", entry["file"])]


def run_tidy(plugin: Path, source: Path, flags: list[str]) -> str:
    """Gives the findings."""
    command = [TIDY, f"--load={plugin}", "--quiet", "--header-filter=.*", str(source), "--", *flags]
    # Huge pages for the heap save about 8% of the time.
    env = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
    result = subprocess.run(
        command, capture_output=True, text=True, check=False, env=env, cwd=BUILD
    )
    return f"{source}:\n{result.stdout}{result.stderr}" if result.returncode else ""


def are_clean_together(plugin: Path, sources: list[Path], flags: list[str]) -> bool:
    """Joins their texts, since some checks pass over a file that is only included."""
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        joined = Path(folder, "joined.cpp")
        joined.write_bytes(b"".join(source.read_bytes() for source in sources))
        return not run_tidy(plugin, joined, [*flags, f"-iquote{sources[0].parent}"])


def check(plugin: Path, sources: list[Path], flags: list[str], passed: Path) -> int:
    """Gives the number of `sources` with findings, and prints those."""
    if passed.exists():
        return 0
    findings = []
    if len(sources) == 1 or not are_clean_together(plugin, sources, flags):
        findings = [text for source in sources if (text := run_tidy(plugin, source, flags))]
    if findings:
        print(*findings, sep="\n", flush=True)
    else:
        passed.touch()
    return len(findings)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    parser.add_argument("--alone", action="store_true", help="check no two sources together")
    options = parser.parse_args()
    wanted = [path.resolve() for path in options.paths]

    def is_wanted(source: Path) -> bool:
        return BUILD not in source.parents and any(map(source.is_relative_to, wanted))

    CACHE.mkdir(parents=True, exist_ok=True)
    headers = output_of("llvm-config-22", "--includedir").strip()
    flags = ["-isystem", headers, "-std=c++20", "-fno-rtti", "-DNDEBUG"]
    version = output_of(TIDY, "--version").splitlines()[0]
    plugin = cache_entry(version, flags, digest(PLUGIN_SOURCE)).with_suffix(".so")
    if not plugin.exists():
        build_plugin(flags, plugin)

    # Each job is some sources, their flags, and the file that records that they passed.
    settings = [plugin.name, digest(ROOT / ".clang-tidy")]
    jobs = []
    if is_wanted(PLUGIN_SOURCE):
        jobs.append(([PLUGIN_SOURCE], flags, cache_entry(settings)))
    includes = included_files()
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        sources = list(filter(is_wanted, list_sources(Path(entry["file"]))))
        if not sources:
            continue
        if sources[0] not in includes:
            sys.exit(f"{sources[0]} is not built; run ./dev build")
        inputs = sorted({digest(file) for file in includes[sources[0]]})
        for group in [[source] for source in sources] if options.alone else [sources]:
            recipe = f"{group} {entry['command']}".replace(str(ROOT), "")
            jobs.append((group, read_flags(entry), cache_entry(settings, recipe, inputs)))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faulty = sum(pool.map(lambda job: check(plugin, *job), jobs))
    total = sum(len(sources) for sources, _, _ in jobs)
    print(f"clang-tidy: {total - faulty} of {total} files are clean")
    return int(faulty > 0)


if __name__ == "__main__":
    sys.exit(main())
