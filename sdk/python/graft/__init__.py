"""Compiles models with Graft, and calls the libraries that it writes.

    f = graft.compile("model.onnx", params={"threads": 2})
    y = f(x)

docs/python.md is the manual.
"""

from ._compile import compile
from ._description import Parameter
from ._device_array import DeviceArray, to_device
from ._errors import CallError, CompileError, CompileWarning, Error, LoadError
from ._function import Function
from ._load import load

__all__ = [
    "CallError",
    "CompileError",
    "CompileWarning",
    "DeviceArray",
    "Error",
    "Function",
    "LoadError",
    "Parameter",
    "compile",
    "load",
    "to_device",
]
