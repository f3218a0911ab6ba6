"""The few functions of the CUDA driver that the package calls itself."""

import ctypes
import functools
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from ._errors import CallError

_NO_DRIVER = 5
_OUT_OF_MEMORY = 2
_FUNCTIONS: dict[str, list[Any]] = {
    "cuMemAlloc_v2": [c_void_p, c_size_t],
    "cuMemFree_v2": [c_uint64],
    "cuMemcpyHtoD_v2": [c_uint64, c_void_p, c_size_t],
    "cuMemcpyDtoH_v2": [c_void_p, c_uint64, c_size_t],
    "cuStreamSynchronize": [c_void_p],
}


@functools.cache
def _open() -> ctypes.CDLL:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise CallError(f"there is no CUDA driver: {error}", _NO_DRIVER) from None
    if code := driver.cuInit(0):
        raise CallError(f"there is no GPU: cuInit failed with {code}", _NO_DRIVER)
    for name, types in _FUNCTIONS.items():
        getattr(driver, name).argtypes = types
    return driver


def call(name: str, *arguments: Any) -> None:
    if code := getattr(_open(), name)(*arguments):
        text = ctypes.c_char_p()
        _open().cuGetErrorName(code, byref(text))
        message = f"{name} failed with {(text.value or b'an error').decode()} ({code})"
        raise MemoryError(message) if code == _OUT_OF_MEMORY else CallError(message)


@functools.cache
def _get_primary_context(ordinal: int) -> c_void_p:
    device, context = c_int(), c_void_p()
    call("cuDeviceGet", byref(device), ordinal)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    return context


def get_current_device() -> int | None:
    device = c_int()
    return None if _open().cuCtxGetDevice(byref(device)) else device.value


class OnDevice:
    """Makes the device's primary context current, unless one of its contexts is."""

    def __init__(self, ordinal: int) -> None:
        self._ordinal = ordinal

    def __enter__(self) -> None:
        self._is_pushed = get_current_device() != self._ordinal
        if self._is_pushed:
            call("cuCtxPushCurrent_v2", _get_primary_context(self._ordinal))

    def __exit__(self, *_: object) -> None:
        if self._is_pushed:
            call("cuCtxPopCurrent_v2", byref(c_void_p()))
