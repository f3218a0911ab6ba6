"""Calls a library that Graft compiled, on PyTorch's tensors and its current stream.

    graft-opt configs/examples/linear_relu.mlir --config=cuda --emit=shared -o linear_relu.so
    python3 examples/pytorch/call_on_tensors.py linear_relu.so

For a GPU that is not sm_8x, add a flag such as --set=chip=sm_90 to the first command.
"""

import ctypes
import sys
from pathlib import Path
from typing import Any

import torch  # type: ignore[import]

M, K, N = 512, 768, 1024


class LinearRelu:
    def __init__(self, path: Path) -> None:
        # As linear_relu.h says: a pointer for each argument, one for the result, and a stream.
        self.function = ctypes.CDLL(str(path.resolve())).linear_relu
        self.function.argtypes = [ctypes.c_void_p] * 5

    def __call__(self, x: Any, w: Any, bias: Any) -> Any:
        # The library sees only addresses, so the rest is checked here.
        for tensor, shape in ((x, (M, K)), (w, (K, N)), (bias, (N,))):
            if tensor.shape != shape or tensor.dtype != torch.float32:
                raise ValueError(f"expected float32 {shape}, got {tensor.dtype} {tensor.shape}")
            if not tensor.is_cuda or tensor.device != x.device:
                raise ValueError(f"expected tensors on one GPU, got one on {tensor.device}")
        with torch.cuda.device(x.device):
            result = torch.empty((M, N), dtype=torch.float32, device=x.device)
            tensors = [x.contiguous(), w.contiguous(), bias.contiguous(), result]
            stream = torch.cuda.current_stream().cuda_stream
            status = self.function(*(tensor.data_ptr() for tensor in tensors), stream)
        if status:
            raise RuntimeError(f"linear_relu returned {status}")
        return result


def main(path: Path) -> None:
    layer = LinearRelu(path)
    # PyTorch's work and the library's are ordered by the stream, so nothing needs to wait.
    with torch.cuda.stream(torch.cuda.Stream()):
        x, w, bias = (torch.randn(shape, device="cuda") for shape in ((M, K), (K, N), (N,)))
        expected = torch.relu(x.double() @ w.double() + bias.double())
        error = (layer(x, w, bias).double() - expected).abs().max().item()
    print(f"The largest difference from PyTorch is {error:.2g}.")
    sys.exit(0 if error < 1e-3 else 1)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
