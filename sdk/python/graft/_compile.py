"""Runs graft-opt."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import warnings
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _cache, _export
from ._errors import CompileError, CompileWarning
from ._function import Function
from ._load import load

PathLike = str | os.PathLike[str]

_LIBRARY, _WARNINGS = "model.so", "warnings.txt"


def _find_compiler() -> str:
    # In Graft's own tree, this file is in lib/graft/python/graft.
    beside = os.path.abspath(os.path.join(__file__, "../../../../../bin/graft-opt"))
    named = os.environ.get("GRAFT_OPT")
    found = shutil.which(named) if named else shutil.which(beside) or shutil.which("graft-opt")
    if not found:
        raise CompileError(
            f"GRAFT_OPT is '{named}', which is not a program"
            if named
            else "graft-opt is not on PATH; install Graft, or set GRAFT_OPT to that program"
        )
    return os.path.abspath(found)


def _is_text(model: object) -> bool:
    """Any function in MLIR has a brace, and few paths do."""
    return isinstance(model, str) and ("{" in model or "\n" in model) and not os.path.exists(model)


def _describe_machine() -> list[Any]:
    """What decides the output, beside the flags and the files that a run reads."""
    variables = {k: v for k, v in os.environ.items() if re.match("GRAFT_|CUDA_(HOME|PATH|ROOT)", k)}
    # A new file in such a folder may take the place of another.
    folders = [f for k, v in sorted(variables.items()) if k.endswith("_PATH") for f in v.split(":")]
    first_core = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    cpu = re.findall(r"^(?:model name|flags|Features|CPU part|isa)\s*:.*", first_core, re.M)
    return [sorted(variables.items()), [*map(_cache.stamp, folders)], cpu, shutil.which("ptxas")]


def _make_key(command: list[str], scratch: Path) -> str:
    """The files in `scratch` count by their contents, and all others by their paths."""
    words = [word.replace(str(scratch), "") for word in command]
    values = [word.rpartition("=")[2] for word in words]
    paths = [os.path.abspath(value) for value in values if os.path.exists(value)]
    request = [words, paths, _cache.stamp(command[0]), _describe_machine()]
    digest = hashlib.sha256(json.dumps(request).encode())
    for path in sorted(scratch.iterdir()):
        digest.update(f"{path.name} {path.stat().st_size}".encode())
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def _run(command: list[str], scratch: Path, folder: Path) -> None:
    """Leaves the library and the warnings in `folder`."""
    command = [*command, "-o", str(folder / _LIBRARY)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    diagnostics = result.stderr.decode(errors="replace").replace(f"{scratch}/", "").rstrip()
    if result.returncode < 0:
        diagnostics += f"\ngraft-opt ended with a signal: {signal.strsignal(-result.returncode)}"
    if result.returncode:
        raise CompileError(diagnostics.lstrip() or f"graft-opt gave status {result.returncode}")
    (folder / _WARNINGS).write_text(diagnostics, encoding="utf-8")


def _run_cached(command: list[str], scratch: Path, root: Path) -> Path:
    cache, key = _cache.Cache(root / "libraries"), _make_key(command, scratch)
    if entry := cache.find(key):
        return entry
    with cache.draft() as draft:
        # The time comes from the clock that stamps files, which lags behind the system's.
        start_ns, depfile = draft.stat().st_ctime_ns, scratch / "inputs.d"
        _run([*command, f"--depfile={depfile}", f"--cache-dir={root / 'kernels'}"], scratch, draft)
        inputs = [name for name in _cache.read_depfile(depfile) if Path(name).parent != scratch]
        return cache.publish(key, draft, inputs, start_ns)


def _write_source(model: Any, inputs: Any, options: Mapping[str, Any], scratch: Path) -> Path:
    if _export.is_module(model):
        if inputs is None:
            raise TypeError("a PyTorch module needs example_inputs=")
        _export.export(model, inputs, options, scratch / "model.onnx")
        return scratch / "model.onnx"
    if inputs is not None or options:
        raise TypeError("example_inputs= and export_options= go only with a PyTorch module")
    if _is_text(model):
        (scratch / "model.mlir").write_text(model, encoding="utf-8")
        return scratch / "model.mlir"
    if not isinstance(model, (str, os.PathLike)):
        raise TypeError(
            f"expected a path, MLIR text or a PyTorch module, got {type(model).__name__}"
        )
    return Path(model).absolute()


def compile(
    model: Any,
    config: PathLike = "cpu",
    params: Mapping[str, object] | None = None,
    *,
    entry: str | None = None,
    weights: PathLike | Sequence[PathLike] = (),
    example_inputs: Any = None,
    export_options: Mapping[str, Any] | None = None,
    flags: Sequence[str] = (),
    cache: bool | PathLike = True,
) -> Function:
    """Compiles an .onnx or .mlir file, MLIR text or a PyTorch module, and loads its function.

    `config`, `params`, `entry` and `weights` are graft-opt's --config, --set, --entry and
    --weights, and `flags` are more of its flags. A PyTorch module needs `example_inputs`, and
    `export_options` go to torch.onnx.export. `cache` is a folder, True for the default one, or
    False. Raises CompileError, with the compiler's diagnostics.
    """
    if isinstance(flags, str):
        raise TypeError("expected a list of flags, got a string")
    command = [_find_compiler(), f"--config={os.fspath(config)}", "--emit=shared", *flags]
    for name, value in sorted((params or {}).items()):
        command.append(f"--set={name}={int(value) if isinstance(value, bool) else value}")
    if entry is not None:
        command.append(f"--entry={entry}")
    for file in [weights] if isinstance(weights, (str, os.PathLike)) else weights:
        command.append(f"--weights={os.fspath(file)}")

    with tempfile.TemporaryDirectory(prefix="graft-") as name:
        scratch = Path(name).resolve()
        command.append(str(_write_source(model, example_inputs, export_options or {}, scratch)))
        if cache is False:
            output = tempfile.TemporaryDirectory(prefix="graft-")
            folder = Path(output.name)
            _run(command, scratch, folder)
        else:
            root = _cache.get_default_folder() if cache is True else Path(cache)
            folder = _run_cached(command, scratch, root.absolute())
    if text := (folder / _WARNINGS).read_text(encoding="utf-8"):
        warnings.warn(text, CompileWarning, stacklevel=2)
    function = load(folder / _LIBRARY, entry)
    if cache is False:
        weakref.finalize(function, output.cleanup)
    return function
