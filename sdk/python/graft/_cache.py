"""Compiled libraries, kept for as long as no file that went into them changes.

An entry is a folder whose name starts with the key of its request. It gets that name by one rename
when it is complete, and never changes, so processes share the cache without locks.
"""

import contextlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

_VERSION = 1
_RECORD = "inputs.json"
_ENTRY = re.compile(r"([0-9a-f]{64}|new)-\w+")
_MAX_IDLE_SECONDS = 30 * 24 * 3600


def get_default_folder() -> Path:
    if folder := os.environ.get("GRAFT_CACHE_DIR"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graft"


def stamp(path: str | Path) -> list[int] | None:
    """Changes whenever the file does. No program can set back the time of a change."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino]


def read_depfile(path: Path) -> list[str]:
    """The inputs, each of which graft-opt puts on an indented line."""
    lines = os.fsdecode(path.read_bytes()).split("\n")
    names = [line[2:].removesuffix(" \\") for line in lines if line.startswith("  ")]
    escape = re.compile(r"(\\*)\1\\( )|\\([#:])|\$(\$)")
    return [escape.sub(r"\1\2\3\4", name) for name in names]


def _is_current(entry: Path) -> bool:
    try:
        record = json.loads((entry / _RECORD).read_bytes())
        return record["version"] == _VERSION and all(
            stamp(entry / name) == then for name, then in record["files"].items()
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def find(self, key: str) -> Path | None:
        entry = next(filter(_is_current, self.folder.glob(f"{key}-*")), None)
        if entry:
            with contextlib.suppress(OSError):
                entry.touch()
        return entry

    @contextlib.contextmanager
    def draft(self) -> Iterator[Path]:
        """A new folder, which goes away unless it is published."""
        folder = Path(tempfile.mkdtemp(prefix="new-", dir=self.folder))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def publish(self, key: str, draft: Path, inputs: Iterable[str], start_ns: int) -> Path:
        """An input that has changed since `start_ns` leaves an entry that nothing will find."""
        files = {name: stamp(name) for name in inputs}
        is_settled = all(then and then[0] <= start_ns for then in files.values())
        files |= {path.name: stamp(path) for path in draft.iterdir()}
        if is_settled:
            (draft / _RECORD).write_text(json.dumps({"version": _VERSION, "files": files}))
        self._prune(key)
        return draft.rename(self.folder / draft.name.replace("new", key, 1))

    def _prune(self, key: str) -> None:
        for entry in self.folder.iterdir():
            then = stamp(entry)
            if then and _ENTRY.fullmatch(entry.name):
                is_idle = time.time() - then[1] / 1e9 > _MAX_IDLE_SECONDS
                if is_idle or (entry.name.startswith(key) and not _is_current(entry)):
                    shutil.rmtree(entry, ignore_errors=True)
