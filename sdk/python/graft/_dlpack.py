"""The two ends of DLPack's Python protocol, for the devices and types that NumPy's own lacks."""

import ctypes
import functools
import math
import struct
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ._description import Shape

# Values of DLDeviceType.
CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
HOST_DEVICES = (CPU, CUDA_HOST, CUDA_MANAGED)
CUDA_DEVICES = (CUDA, CUDA_MANAGED)

_BITS = (8, 16, 32, 64, 128)
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_FLOAT8 = ("e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")
# From the code, the bits and the lanes of a DLDataType.
_NAMES = {(code, bits, 1): f"{kind}{bits}" for code, kind in _KINDS.items() for bits in _BITS}
_NAMES |= {(code, 8, 1): f"float8_{name}" for code, name in enumerate(_FLOAT8, 7)}
_NAMES[6, 8, 1] = "bool"
_TYPES = {name: fields for fields, name in _NAMES.items()}

# DLTensor: data, device, ndim, dtype, shape, strides and byte_offset.
_TENSOR = struct.Struct("PiiiBBHPPQ")
# What DLManagedTensorVersioned has before it: the major version, and the flags.
_PREFIX = struct.Struct("I20xQ")
_READ_ONLY = 1
_VERSIONED, _UNVERSIONED = b"dltensor_versioned", b"dltensor"

_get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
# All addresses, as one buffer. Reading it is several times as fast as ctypes's structures.
MEMORY = memoryview((ctypes.c_char * (1 << 62)).from_address(0))
# The producers that do not know `max_version`.
_unversioned_types: set[type] = set()


def _describe_memory(owner: Any, **interface: Any) -> np.ndarray[Any, Any]:
    return np.asarray(SimpleNamespace(__array_interface__={"version": 3, **interface}, owner=owner))


class Tensor(NamedTuple):
    """Memory that stays valid while `owner` lives."""

    address: int
    device_type: int
    device: int
    element: str
    shape: Shape
    # In elements. None for a dense, row-major tensor.
    strides: Shape | None
    is_read_only: bool
    owner: Any

    def view_on_host(self, dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
        if 0 in self.shape:
            return np.empty(self.shape, dtype)
        return _describe_memory(
            self.owner,
            data=(self.address, self.is_read_only),
            typestr=f"|V{dtype.itemsize}",
            shape=self.shape,
            strides=self.strides and tuple(stride * dtype.itemsize for stride in self.strides),
        ).view(dtype)


@functools.lru_cache(256)
def _drop_if_dense(shape: Shape, strides: Shape) -> Shape | None:
    is_dense = 0 in shape or all(
        extent == 1 or strides[dim] == math.prod(shape[dim + 1 :])
        for dim, extent in enumerate(shape)
    )
    return None if is_dense else strides


def _export(value: Any, options: dict[str, int]) -> Any:
    if type(value) in _unversioned_types:
        return value.__dlpack__(**options)
    try:
        return value.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        capsule = value.__dlpack__(**options)
        _unversioned_types.add(type(value))
        return capsule


def borrow(value: Any, **options: int) -> Tensor:
    """The capsule stays unconsumed, so that its own destructor releases the tensor."""
    try:
        capsule = _export(value, options)
    except BufferError as error:
        raise ValueError(f"DLPack cannot pass it: {error}") from None
    name, flags = _get_name(capsule), 0
    start = _get_pointer(capsule, name)
    if name == _VERSIONED:
        version, flags = _PREFIX.unpack_from(MEMORY, start)
        if version != 1:
            raise ValueError(f"expected version 1 of DLPack, got {version}")
        start += _PREFIX.size
    elif name != _UNVERSIONED:
        raise ValueError(f"expected a capsule of DLPack, got {name!r}")
    fields = _TENSOR.unpack_from(MEMORY, start)
    data, device_type, device, rank, code, bits, lanes, extents, steps, offset = fields
    element = _NAMES.get((code, bits, lanes)) or f"DLPack's type {code, bits, lanes}"
    row = f"{rank}q"
    shape = struct.unpack_from(row, MEMORY, extents)
    strides = _drop_if_dense(shape, struct.unpack_from(row, MEMORY, steps)) if steps else None
    is_read_only = bool(flags & _READ_ONLY)
    return Tensor(
        data + offset, device_type, device, element, shape, strides, is_read_only, capsule
    )


def lend(tensor: Tensor) -> Any:
    """A capsule for a dense tensor. NumPy makes it, and so has the deleter, which must be C. It
    takes the memory for bytes on the host, but never touches it."""
    if tensor.element not in _TYPES:
        raise BufferError(f"DLPack has no type {tensor.element}")
    array = _describe_memory(
        tensor.owner, data=(tensor.address or 1, False), typestr="|u1", shape=tensor.shape
    )
    capsule = array.__dlpack__()
    start = _get_pointer(capsule, _UNVERSIONED)
    fields = _TENSOR.unpack_from(MEMORY, start)
    place = (tensor.address, tensor.device_type, tensor.device)
    _TENSOR.pack_into(MEMORY, start, *place, fields[3], *_TYPES[tensor.element], *fields[7:])
    return capsule
