"""Calls ../matmul_relu.mlir from Python:

graft-opt ../matmul_relu.mlir --config=cpu --emit=shared -o matmul_relu.so
python3 call_library.py ./matmul_relu.so
"""

import ctypes
import sys

import numpy as np


def main() -> None:
    matmul_relu = ctypes.CDLL(sys.argv[1]).matmul_relu
    # With these, ctypes refuses an array of another type or order, and passes whole extents.
    matrix = np.ctypeslib.ndpointer(np.float32, ndim=2, flags="C_CONTIGUOUS")
    matmul_relu.argtypes = [matrix, ctypes.c_int64, matrix, matrix, ctypes.c_int64]

    x = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
    w = np.array([[1, -1], [1, -1], [1, 1]], np.float32)
    y = np.empty((len(x), 2), np.float32)
    status = matmul_relu(x, len(x), w, y, len(y))
    if status != 0:
        sys.exit(f"matmul_relu failed with status {status}")
    print(y)


if __name__ == "__main__":
    main()
