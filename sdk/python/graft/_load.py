"""From a library's file to a Function."""

import ctypes
import os
from pathlib import Path

from ._cuda import CudaFunction
from ._description import Signature, read_description
from ._elf import read_notes
from ._errors import LoadError
from ._function import Function
from ._host import HostFunction

# For each path, the files that have been loaded from it.
_versions: dict[Path, list[tuple[int, int]]] = {}


def _open(path: Path, status: os.stat_result) -> ctypes.CDLL:
    """The loader takes a name that it has seen for the library that it got then. So each new file
    at one path gets a spelling of its own."""
    versions, identity = _versions.setdefault(path, []), (status.st_dev, status.st_ino)
    if identity not in versions:
        versions.append(identity)
    library = ctypes.CDLL(f"{path.parent}/{'./' * (versions.index(identity) + 1)}{path.name}")
    if not os.path.samestat(status, path.stat()):
        raise ValueError("it was replaced while it was loaded")
    return library


def _choose(signatures: list[Signature], entry: str | None) -> Signature:
    helpers = {signature.extents_function for signature in signatures}
    public = [signature for signature in signatures if signature.symbol not in helpers]
    found = [signature for signature in public if entry in (None, signature.name, signature.symbol)]
    if len(found) == 1:
        return found[0]
    problem = "name a function with entry=" if entry is None else f"it has no function '{entry}'"
    raise ValueError(f"{problem}; expected one of {', '.join(f.name for f in public)}")


def load(library: str | os.PathLike[str], entry: str | None = None) -> Function:
    """The function of a library that `graft-opt --emit=shared` wrote, for cpu or cuda.

    `entry` names it, if there are several. This needs none of Graft's tools. Like an import,
    it runs the file's code. Raises LoadError, or OSError if the file cannot be read.
    """
    path = Path(library).absolute()
    with path.open("rb") as file:
        try:
            notes = read_notes(file, b"Graft", 1)
            if not notes:
                raise ValueError(
                    "it does not describe its functions, so it is not Graft's, or is from an "
                    "older Graft; compile it again"
                )
            signatures = [signature for note in notes for signature in read_description(note)]
            signature = _choose(signatures, entry)
            if signature.device not in ("cpu", "cuda"):
                raise ValueError(f"it is for the device '{signature.device}'")
            code = _open(path, os.fstat(file.fileno()))
            if signature.device == "cuda":
                return CudaFunction(path, code, signature)
            return HostFunction(path, code, signature, signatures)
        except (ValueError, OSError, AttributeError) as error:
            raise LoadError(f"cannot load '{library}': {error}") from None
