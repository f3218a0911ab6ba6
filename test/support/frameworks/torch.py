"""A stand-in for the part of PyTorch that the GPU bundle and the example use, built on NumPy.

STAND_IN_CHIP gives the compute capability, such as 86, or 0 for a machine with no GPU.
"""

import contextlib
import operator
import os
from types import SimpleNamespace

import gpu
import numpy
from numpy import finfo, float16, float32, float64, uint8  # noqa: F401

__version__ = "0+stand.in"
version = SimpleNamespace(cuda="0.0")
backends = SimpleNamespace(cuda=SimpleNamespace(matmul=SimpleNamespace()))
CHIP = int(os.environ["STAND_IN_CHIP"])
PRODUCT_MS = 0.032

_streams = [SimpleNamespace(cuda_stream=0)]
_random = numpy.random.default_rng(0)


def _lift(function):
    def lifted(*values):
        gpu.finish()
        with numpy.errstate(invalid="ignore"):
            return Tensor(function(*(v.array if isinstance(v, Tensor) else v for v in values)))

    return lifted


class Tensor:
    """Not a subclass of ndarray, so that a method that only NumPy has is an error."""

    is_cuda = True
    device = "cuda:0"

    def __init__(self, array):
        self.array = numpy.asarray(array)
        self.shape, self.dtype = self.array.shape, self.array.dtype.type

    __add__, __sub__, __mul__, __rmul__, __matmul__, __le__, __ne__, __invert__, __getitem__ = (
        _lift(getattr(operator, name))
        for name in ("add", "sub", "mul", "mul", "matmul", "le", "ne", "invert", "getitem")
    )
    abs, any, argmax, max, mean, sum, reshape, clone, contiguous = map(
        _lift,
        (numpy.abs, numpy.any, numpy.argmax, numpy.max, numpy.mean, numpy.sum, numpy.reshape)
        + (numpy.copy, numpy.ascontiguousarray),
    )
    view = _lift(numpy.ndarray.view)
    double = _lift(lambda array: array.astype(float64))
    relu_ = _lift(lambda array: numpy.maximum(array, 0, out=array))

    def __bool__(self):
        return bool(self.array)

    def item(self):
        return self.array.item()

    def numel(self):
        return self.array.size

    def element_size(self):
        return self.array.itemsize

    def data_ptr(self):
        return self.array.ctypes.data

    def copy_(self, other):
        self.array[...] = other.array
        return self

    def normal_(self):
        return self.copy_(Tensor(_random.standard_normal(self.shape)))

    def zero_(self):
        """Skips the large buffer that flushes a GPU's cache."""
        return self.copy_(Tensor(0)) if self.numel() < 1 << 24 else self


class Event:
    def __init__(self, enable_timing=False):
        self.is_timed = enable_timing

    def record(self):
        gpu.finish()
        self.time = gpu.clock_ms

    def elapsed_time(self, end):
        assert self.is_timed and end.is_timed
        return end.time - self.time


@contextlib.contextmanager
def _use_stream(stream):
    _streams.append(stream)
    yield
    _streams.pop()


cuda = SimpleNamespace(
    is_available=lambda: CHIP > 0,
    current_device=lambda: 0,
    get_device_name=lambda: "Stand-in GPU",
    get_device_capability=lambda: divmod(CHIP, 10),
    device=lambda device: contextlib.nullcontext(),
    Stream=lambda: SimpleNamespace(cuda_stream=0x7F12_3456_7890),
    stream=_use_stream,
    current_stream=lambda: _streams[-1],
    synchronize=gpu.finish,
    Event=Event,
)

relu = _lift(lambda array: numpy.maximum(array, 0))


def set_float32_matmul_precision(precision):
    backends.cuda.matmul.allow_tf32 = precision != "highest"


def manual_seed(seed):
    global _random
    _random = numpy.random.default_rng(seed)


def empty(size, *, dtype, device="cpu"):
    return Tensor(numpy.empty(size, dtype))


def full(size, fill_value, *, dtype, device):
    return Tensor(numpy.full(size, fill_value, dtype))


def randn(size, *, device):
    gpu.start()
    return empty(size, dtype=float32, device=device).normal_()


def frombuffer(buffer, *, dtype):
    return Tensor(numpy.frombuffer(buffer, dtype))


def equal(a, b):
    return numpy.array_equal(a.array, b.array)


def matmul(a, b):
    assert not backends.cuda.matmul.allow_tf32
    gpu.clock_ms += PRODUCT_MS
    return a @ b


def mm(a, b):
    """As before PyTorch had `out_dtype`."""
    return matmul(a, b)


def addmm(c, a, b):
    return matmul(a, b) + c
