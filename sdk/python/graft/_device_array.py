"""Memory on a GPU, for callers that have no framework to allocate it."""

import ctypes
import math
import weakref
from typing import Any

import numpy as np

from . import _dlpack, _driver
from ._description import Shape


def _free(device: int, address: int) -> None:
    with _driver.OnDevice(device):
        # Kernels on any stream may still use the memory.
        _driver.call("cuCtxSynchronize")
        _driver.call("cuMemFree_v2", address)


class DeviceArray:
    """A dense array on an NVIDIA GPU. Any framework takes it through DLPack."""

    def __init__(self, shape: Shape, dtype: Any, device: int = 0, element: str = "") -> None:
        """Its contents are undefined. `element` names a type of which `dtype` holds the bits."""
        self.address = 0
        self.shape, self.dtype, self.device = tuple(shape), np.dtype(dtype), device
        self.element = element or self.dtype.name
        self.nbytes = math.prod(shape) * self.dtype.itemsize
        # The last stream that a function used it on.
        self.stream = 0
        if min(shape, default=0) < 0 or self.nbytes >> 63 or self.dtype.hasobject:
            raise ValueError(f"cannot allocate {self.element}{list(shape)} on a GPU")
        if self.nbytes:
            address = ctypes.c_uint64()
            with _driver.OnDevice(device):
                _driver.call("cuMemAlloc_v2", ctypes.byref(address), self.nbytes)
            self.address = address.value
            weakref.finalize(self, _free, device, self.address).atexit = False

    def __repr__(self) -> str:
        return f"<graft.DeviceArray {self.element}{list(self.shape)} on cuda:{self.device}>"

    def use_on(self, stream: int) -> None:
        """Orders what `stream` does from now on after the work that has used the array."""
        if stream != self.stream:
            with _driver.OnDevice(self.device):
                _driver.call("cuStreamSynchronize", self.stream)
            self.stream = stream

    def numpy(self) -> np.ndarray[Any, Any]:
        """A copy on the host. Waits for the function that writes the array."""
        array = np.empty(self.shape, self.dtype)
        self.use_on(0)
        if self.nbytes:
            with _driver.OnDevice(self.device):
                _driver.call("cuMemcpyDtoH_v2", array.ctypes.data, self.address, self.nbytes)
        return array

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.CUDA, self.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray is exported only in place; numpy() copies it")
        # In DLPack, -1 asks for no ordering, and 1 is the default stream.
        if stream != -1:
            self.use_on(0 if stream is None or stream == 1 else stream)
        place = (self.address, _dlpack.CUDA, self.device)
        return _dlpack.lend(_dlpack.Tensor(*place, self.element, self.shape, None, False, self))


def to_device(array: Any, device: int = 0) -> DeviceArray:
    """A copy of a NumPy array on the GPU of that number."""
    source = np.asarray(array)
    source = source.astype(source.dtype.newbyteorder("="), order="C", copy=False)
    result = DeviceArray(source.shape, source.dtype, device)
    if result.nbytes:
        with _driver.OnDevice(device):
            _driver.call("cuMemcpyHtoD_v2", result.address, source.ctypes.data, result.nbytes)
    return result
