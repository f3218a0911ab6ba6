"""Calls on arrays in the host's memory."""

import ctypes
import functools
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _dlpack
from ._description import Parameter, Shape, Signature
from ._function import Function, Operand, check_element, pack_results

Array = np.ndarray[Any, Any]

_CACHE_LINE = 64
# A larger result is worth the time that it takes to align it to a cache line.
_SMALL_BYTES = 1 << 15
_WORDS = _dlpack.MEMORY.cast("B").cast("Q")
_DATA_WORD = object.__basicsize__ // 8


def _get_address(array: Array) -> int:
    """As PyArray_DATA does, so NumPy's ABI fixes it. That is ten times as fast as `ctypes.data`."""
    return _WORDS[id(array) // 8 + _DATA_WORD]


def _view(parameter: Parameter, value: Any) -> Array:
    """`value` as an array that shares its memory, if it has any."""
    if isinstance(value, np.ndarray):
        array = np.asarray(value)
    elif hasattr(value, "__dlpack__"):
        array = _borrow(parameter, value)
    elif parameter.written:
        raise TypeError(f"expected an array to write, got {type(value).__name__}")
    elif isinstance(value, np.generic) or hasattr(value, "__array__"):
        array = np.asarray(value)
    else:
        return parameter.element.convert_numbers(value)
    return array


def _borrow(parameter: Parameter, value: Any) -> Array:
    if getattr(value, "requires_grad", False):
        value = value.detach()
    try:
        # This is faster, but lacks some types, and may make the array read-only.
        if not parameter.written:
            return np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError, ValueError, SystemError):
        pass
    tensor = _dlpack.borrow(value)
    if tensor.device_type not in _dlpack.HOST_DEVICES:
        raise TypeError("expected an array in the host's memory, since the library is for cpu")
    check_element(parameter, tensor.element, tensor.shape)
    return tensor.view_on_host(parameter.dtype)


def _read_buffer(parameter: Parameter, value: Any) -> Operand:
    """What it keeps is the array that C gets, and the caller's if that one is a copy."""
    dtype, array = parameter.element.dtype, value
    if type(value) is not np.ndarray:
        torch = sys.modules.get("torch")
        if torch and type(value) is torch.Tensor and _is_plain(parameter, value):
            return value.data_ptr(), tuple(value.shape), None
        array = _view(parameter, value)
    flags, is_native = array.flags, True
    if array.dtype is not dtype:
        check_element(parameter, _get_name(array.dtype), array.shape)
        is_native = array.dtype.isnative
    if parameter.written and not flags.writeable:
        raise ValueError("expected an array to write, got one that is read-only")
    if flags.c_contiguous and flags.aligned and is_native:
        return _get_address(array), array.shape, array
    copy = array.astype(array.dtype.newbyteorder("="), order="C")
    return _get_address(copy), copy.shape, (copy, array)


@functools.lru_cache(64)
def _get_name(dtype: np.dtype[Any]) -> str:
    return dtype.name


def _is_plain(parameter: Parameter, tensor: Any) -> bool:
    """Whether a tensor of PyTorch's can go as it is, which is much faster than DLPack."""
    return bool(
        tensor.is_cpu
        and str(tensor.dtype).removeprefix("torch.") in parameter.element.names
        and not (tensor.is_sparse or tensor.is_conj() or tensor.is_neg())
        and tensor.is_contiguous()
    )


def _allocate(shape: Shape, dtype: np.dtype[Any]) -> Operand:
    size = math.prod(shape) * dtype.itemsize
    if size < _SMALL_BYTES:
        array = np.empty(shape, dtype)
        return _get_address(array), shape, array
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    address = _get_address(memory)
    padding = -address % _CACHE_LINE
    return address + padding, shape, np.ndarray(shape, dtype, memory.data, padding)


class HostFunction(Function):
    def __init__(
        self, path: Path, library: ctypes.CDLL, signature: Signature, others: Sequence[Signature]
    ) -> None:
        super().__init__(path, library, signature)
        found = [other for other in others if other.symbol == signature.extents_function]
        self._extents_function = HostFunction(path, library, found[0], ()) if found else None

    def __call__(self, *arguments: Any, out: Any = None, stream: Any = None) -> Any:
        if stream is not None:
            raise TypeError(f"{self.name} is for cpu, and takes no stream")
        values = self._list_values(arguments, out)
        operands = self._read(values, _read_buffer)
        if out is None:
            results = []
            for result, shape in zip(self.results, self._find_result_shapes(operands), strict=True):
                operands.append(_allocate(shape, result.element.dtype))
                results.append(operands[-1][2])
        else:
            results = list(values[len(arguments) :])
        if status := self._enter(operands):
            raise self._explain(status, operands)
        for at in self._written:
            if type(kept := operands[at][2]) is tuple:
                np.copyto(kept[1], kept[0])
        return pack_results(results)

    def _find_result_shapes(self, operands: list[Operand]) -> Sequence[Shape]:
        if (measure := self._extents_function) is None:
            return super()._find_result_shapes(operands)
        (shape,) = measure._find_result_shapes(operands)
        extents = _allocate(shape, np.dtype(np.int64))
        if status := measure._enter([*operands, extents]):
            raise self._explain(status, operands)
        return self._fill_shapes(extents[2].tolist(), [shape for _, shape, _ in operands])
