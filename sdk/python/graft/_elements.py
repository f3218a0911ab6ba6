"""MLIR's element types as NumPy sees them. A type's name is NumPy's, PyTorch's and DLPack's."""

import ctypes
import numbers
import operator
import re
from typing import Any

import numpy as np

_FLOATS = {"f16": "float16", "f32": "float32", "f64": "float64", "bf16": "bfloat16"}
_FLOATS |= {"complex<f32>": "complex64", "complex<f64>": "complex128"}


def get_dtype(name: str, size: int) -> np.dtype[Any]:
    """Holds the bits of a type that NumPy lacks, unless ml_dtypes has given it that type."""
    try:
        return np.dtype(name)
    except TypeError:
        return np.dtype(f"u{size}" if size <= 8 else f"V{size}")


class Element:
    def __init__(self, mlir: str, size: int) -> None:
        self.mlir, self.size = mlir, size
        # The values that an integer may be given as.
        self.range: range | None = None
        # That of a result comes first.
        self.names: tuple[str, ...]
        signed, unsigned = f"int{8 * size}", f"uint{8 * size}"
        if integer := re.fullmatch(r"([su]?)i(\d+)", "si64" if mlir == "index" else mlir):
            sign, half = integer[1], (1 << int(integer[2])) // 2
            self.range = range(0 if sign == "u" else -half, half if sign == "s" else 2 * half)
            self.names = {"s": (signed,), "u": (unsigned,), "": (signed, unsigned)}[sign]
            if mlir == "i1":
                self.range, self.names = range(2), ("bool",)
        else:
            self.names = (_FLOATS.get(mlir) or re.sub(r"^f(\d+)", r"float\1_", mlir).lower(),)
        self.dtype = get_dtype(self.names[0], size)
        if self.dtype.isbuiltin != 1 or self.dtype.name != self.names[0]:
            self.names += (get_dtype("", size).name,)
        self.c_type: Any = {"f32": ctypes.c_float, "f64": ctypes.c_double}.get(mlir, ctypes.c_int64)

    def convert_scalar(self, value: Any) -> int | float:
        """What C takes for `value`. Raises TypeError or ValueError."""
        if not isinstance(value, (int, float)) and getattr(value, "shape", None) == ():
            value = value.item()
        if self.range is not None:
            if not isinstance(value, numbers.Integral):
                raise TypeError(f"expected an integer, got {type(value).__name__}")
            number = operator.index(value)
            if number not in self.range:
                raise ValueError(f"expected a value of {self.mlir}, got {number}")
            half = -self.range.start
            return number - 2 * half if 0 < half <= number else number
        if not isinstance(value, (float, int, numbers.Real)):
            raise TypeError(f"expected a real number, got {type(value).__name__}")
        if self.c_type is not ctypes.c_int64:
            return float(value)
        return int(self.convert_numbers(value).view(f"u{self.size}"))

    def convert_numbers(self, values: Any) -> np.ndarray[Any, Any]:
        """An array from a Python number, or nested lists of them."""
        array = np.asarray(values)
        kinds = "biu" if self.range is not None else "biufc" if "complex" in self.mlir else "biuf"
        if array.size and array.dtype.kind not in kinds:
            got = type(values).__name__ if array.dtype.kind in "OSU" else array.dtype.name
            raise TypeError(f"expected {self.names[0]}, got {got}")
        if self.range is not None:
            for number in (array.min(), array.max()) if array.size else ():
                self.convert_scalar(number)
        elif self.mlir == "bf16" and self.dtype.kind == "u":
            return _round_to_bfloat16(array)
        elif self.dtype.name != self.names[0]:
            raise TypeError(f"expected {self.names[0]}, which needs `import ml_dtypes` first")
        return array.astype(self.dtype)


def _round_to_bfloat16(values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    bits = values.astype(np.float32).view(np.uint32).astype(np.int64)
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return np.where(np.isnan(values), 0x7FC0, rounded).astype(np.uint16)
