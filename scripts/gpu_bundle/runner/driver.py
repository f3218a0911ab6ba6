"""Launches a cubin's kernels, as its launch description says."""

import ctypes
from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import]


class Driver:
    """The driver API, in the primary context, which is the one that PyTorch uses."""

    MAX_DYNAMIC_SHARED_SIZE_BYTES = 8

    def __init__(self, ordinal: int) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        pointer, integer, unsigned = ctypes.c_void_p, ctypes.c_int, ctypes.c_uint
        # cuda.h maps none of these to a symbol with a version.
        signatures: dict[str, list[Any]] = {
            "cuGetErrorName": [integer, pointer],
            "cuInit": [unsigned],
            "cuDeviceGet": [pointer, integer],
            "cuDevicePrimaryCtxRetain": [pointer, integer],
            "cuCtxSetCurrent": [pointer],
            "cuModuleLoadData": [pointer, ctypes.c_char_p],
            "cuModuleGetFunction": [pointer, pointer, ctypes.c_char_p],
            "cuFuncSetAttribute": [pointer, integer, integer],
            "cuLaunchKernel": [pointer, *[unsigned] * 7, pointer, pointer, pointer],
        }
        for name, types in signatures.items():
            getattr(self.library, name).argtypes = types
        device = integer()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(device), ordinal)
        self.call("cuCtxSetCurrent", self.create("cuDevicePrimaryCtxRetain", device))

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.library, name)(*arguments):
            text = ctypes.c_char_p()
            self.library.cuGetErrorName(status, ctypes.byref(text))
            raise RuntimeError(f"{name}: {text.value.decode() if text.value else status}")

    def create(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, ctypes.byref(handle), *arguments)
        return handle

    def bind(self, module: ctypes.c_void_p, kernel: Any, buffers: Any) -> Callable[[], None]:
        """A function that launches `kernel` on the current stream."""
        function = self.create("cuModuleGetFunction", module, kernel["name"].encode())
        if shared := kernel["dynamic_shared_bytes"]:
            self.call("cuFuncSetAttribute", function, self.MAX_DYNAMIC_SHARED_SIZE_BYTES, shared)
        tensors = [buffers[a["kind"]][a["index"]].tensor for a in kernel["arguments"]]
        # The array keeps the values alive, as it is given pointer objects and not addresses.
        parameters = (ctypes.POINTER(ctypes.c_uint64) * len(tensors))(
            *(ctypes.pointer(ctypes.c_uint64(tensor.data_ptr())) for tensor in tensors)
        )
        sizes = (*kernel["grid"], *kernel["block"], shared)
        stream = torch.cuda.current_stream().cuda_stream
        return lambda: self.call("cuLaunchKernel", function, *sizes, stream, parameters, None)
