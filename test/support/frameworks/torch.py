"""A stand-in for the part of PyTorch that the GPU bundle and the example use, built on NumPy.

STAND_IN_CHIP gives the compute capability, such as 86, or 0 for a machine with no GPU.
"""

import contextlib
import operator
import os
from types import SimpleNamespace

import gpu
import numpy

__version__ = "0+stand.in"
version = SimpleNamespace(cuda="0.0")
backends = SimpleNamespace(cuda=SimpleNamespace(matmul=SimpleNamespace()), cudnn=SimpleNamespace())
CHIP = int(os.environ["STAND_IN_CHIP"])
PRODUCT_MS = 0.032

_streams = [SimpleNamespace(cuda_stream=0)]
_random = numpy.random.default_rng(0)


class DType(str):
    @property
    def numpy(self):
        return numpy.dtype(self.removeprefix("torch."))


float16, float32, float64, uint8, int8, int32 = (
    DType(f"torch.{name}") for name in ("float16", "float32", "float64", "uint8", "int8", "int32")
)
contiguous_format = "C"


def finfo(dtype):
    return numpy.finfo(dtype.numpy)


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
        self.shape, self.dtype = self.array.shape, DType(f"torch.{self.array.dtype}")

    __add__, __sub__, __mul__, __rmul__, __matmul__, __le__, __ne__, __invert__, __getitem__ = (
        _lift(getattr(operator, name))
        for name in ("add", "sub", "mul", "mul", "matmul", "le", "ne", "invert", "getitem")
    )
    abs, any, argmax, max, mean, sum, reshape = map(
        _lift, (numpy.abs, numpy.any, numpy.argmax, numpy.max, numpy.mean, numpy.sum, numpy.reshape)
    )
    cpu = resolve_conj = resolve_neg = _lift(lambda array: array)
    mT = property(_lift(lambda array: array.swapaxes(-1, -2)))
    view = _lift(lambda array, dtype: array.view(dtype.numpy))
    double = _lift(lambda array: array.astype("f8"))
    relu_ = _lift(lambda array: numpy.maximum(array, 0, out=array))

    def __bool__(self):
        return bool(self.array)

    def clone(self, memory_format="K"):
        gpu.finish()
        return Tensor(self.array.copy(memory_format))

    def get_device(self):
        return 0

    def is_contiguous(self):
        return self.array.flags.c_contiguous

    def is_floating_point(self):
        return self.array.dtype.kind == "f"

    def stride(self):
        return tuple(stride // self.array.itemsize for stride in self.array.strides)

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

    def fill_(self, value):
        gpu.finish()
        return self.copy_(Tensor(value))

    def normal_(self, mean=0, std=1):
        return self.copy_(Tensor(_random.normal(mean, std, self.shape)))

    def random_(self, start, end):
        return self.copy_(Tensor(_random.integers(start, end, self.shape)))

    def zero_(self):
        """Skips the large buffer that flushes a GPU's cache."""
        return self.copy_(Tensor(0)) if self.numel() < 1 << 24 else self

    def numpy(self):
        return self.array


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


def _make_stream(handle=0x7F12_3456_7890, device=0):
    return SimpleNamespace(cuda_stream=handle, wait_stream=lambda other: None)


class CUDAGraph:
    def replay(self):
        gpu.finish(self.calls)


@contextlib.contextmanager
def _capture(graph):
    """CUDA refuses a call that waits, or allocates or copies outside the stream."""
    gpu.finish()
    with _use_stream(_make_stream(0xCA9)):
        yield
    graph.calls = gpu.read_calls()
    for call in graph.calls:
        assert call["name"].startswith("cuCtx") or call["stream"] == 0xCA9, call
        assert "Synchronize" not in call["name"], call


cuda = SimpleNamespace(
    is_available=lambda: CHIP > 0,
    current_device=lambda: 0,
    get_device_name=lambda: "Stand-in GPU",
    get_device_capability=lambda: divmod(CHIP, 10),
    Stream=_make_stream,
    ExternalStream=_make_stream,
    stream=_use_stream,
    current_stream=lambda device=0: _streams[-1],
    synchronize=gpu.finish,
    Event=Event,
    CUDAGraph=CUDAGraph,
    graph=_capture,
)

relu = _lift(lambda array: numpy.maximum(array, 0))


def set_float32_matmul_precision(precision):
    backends.cuda.matmul.allow_tf32 = precision != "highest"


def manual_seed(seed):
    global _random
    _random = numpy.random.default_rng(seed)


def empty(size, *, dtype, device="cpu"):
    return Tensor(numpy.empty(size, dtype.numpy))


def full(size, fill_value, *, dtype, device):
    return Tensor(numpy.full(size, fill_value, dtype.numpy))


def randn(size, *, device):
    gpu.start()
    return empty(size, dtype=float32, device=device).normal_()


def frombuffer(buffer, *, dtype):
    return Tensor(numpy.frombuffer(buffer, dtype.numpy))


def equal(a, b):
    return numpy.array_equal(a.array, b.array)


def matmul(a, b):
    gpu.clock_ms += PRODUCT_MS / (4 if backends.cuda.matmul.allow_tf32 else 1)
    return a @ b


def mm(a, b):
    """As before PyTorch had `out_dtype`."""
    return matmul(a, b)


def _int_mm(a, b):
    return matmul(a, b)


def _addmm_activation(c, a, b):
    return (matmul(a, b) + c).relu_()
