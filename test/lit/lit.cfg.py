"""Configuration of the lit tests. docs/development.md lists the substitutions."""

import os
import re
import shlex
from pathlib import Path

import lit.formats

source, build = Path(config.graft_source), Path(config.graft_build)

config.name = "Graft"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test/lit")
config.test_exec_root = str(build / "test/lit")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools, config.environment["PATH"]]
)


def substitute(name, *words):
    config.substitutions.append((re.escape(name), shlex.join(map(str, words))))


plugins = build / "lib/graft/plugins"
for plugin in plugins.glob("libGraft*.so"):
    name = plugin.stem.removeprefix("libGraft").lower()
    substitute(f"%{{stock-{name}}}", "mlir-opt", f"--load-dialect-plugin={plugin}")
substitute("%{plugins}", plugins)
substitute("%{build}", build)
substitute("%{source}", source)
substitute("%{run}", "python3", source / "test/support/run_main.py")
