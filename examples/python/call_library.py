"""Calls ../matmul_relu.mlir from Python:

graft-opt ../matmul_relu.mlir --config=cpu --emit=shared -o matmul_relu.so
python3 call_library.py ./matmul_relu.so
"""

import sys

import graft
import numpy as np

x = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
w = np.array([[1, -1], [1, -1], [1, 1]], np.float32)
matmul_relu = graft.load(sys.argv[1])
print(matmul_relu(x, w))
