"""The package's own exceptions. A bad argument raises TypeError or ValueError."""


class Error(Exception):
    """The base of the other three."""


class CompileError(Error):
    """graft-opt is missing or has failed. The message holds its diagnostics."""


class LoadError(Error):
    """A file is no library that this package can call."""


class CallError(Error):
    """A function or its device has failed. `status` is as in docs/calling.md."""

    def __init__(self, message: str, status: int = 6) -> None:
        super().__init__(message)
        self.status = status


class CompileWarning(UserWarning):
    """What graft-opt printed in a run that succeeded."""
