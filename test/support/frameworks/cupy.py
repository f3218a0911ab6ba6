"""A stand-in for the part of CuPy that the example and the package use."""

import contextlib
import ctypes
from pathlib import Path
from types import SimpleNamespace

import gpu
import numpy
from dlpack import export_from_gpu

gpu.start()


class ndarray(numpy.ndarray):
    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data)

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None):
        return export_from_gpu(numpy.asarray(self))


class Stream:
    def __init__(self, ptr=0xC0FFEE):
        self.ptr = ptr

    def __enter__(self):
        _streams.append(self)
        return self

    def __exit__(self, *_):
        _streams.pop()

    def record(self):
        return SimpleNamespace()

    def wait_event(self, event):
        pass


_streams = [Stream(0)]
cuda = SimpleNamespace(
    Device=contextlib.nullcontext,
    Stream=Stream,
    ExternalStream=Stream,
    get_current_stream=lambda: _streams[-1],
)


class RawKernel:
    def __init__(self, function):
        self.function = function

    def _allow_shared(self, size):
        gpu.call("cuFuncSetAttribute", self.function, 8, size)

    max_dynamic_shared_size_bytes = property(fset=_allow_shared)

    def __call__(self, grid, block, args, *, shared_mem=0):
        assert all(isinstance(value, tuple) for value in (grid, block, args))
        assert all(isinstance(value, ndarray) for value in args)
        addresses = [ctypes.c_uint64(array.data.ptr) for array in args]
        parameters = (ctypes.c_void_p * len(args))(*map(ctypes.addressof, addresses))
        gpu.call("cuLaunchKernel", self.function, *grid, *block, shared_mem, None, parameters, None)
        gpu.finish()


class RawModule:
    def __init__(self, *, path):
        assert isinstance(path, str)
        self.module = gpu.create("cuModuleLoadData", Path(path).read_bytes())

    def get_function(self, name):
        return RawKernel(gpu.create("cuModuleGetFunction", self.module, name.encode()))


def asarray(array):
    return numpy.array(array).view(ndarray)


def asnumpy(array):
    gpu.finish()
    return numpy.array(array)


def empty(shape, dtype):
    return numpy.full(shape, numpy.nan, dtype).view(ndarray)
