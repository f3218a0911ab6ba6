"""Calls a library that Graft compiled, on PyTorch's tensors and its current stream.

    graft-opt configs/examples/linear_relu.mlir --config=cuda --emit=shared -o linear_relu.so
    python3 examples/pytorch/call_on_tensors.py linear_relu.so

For a GPU that is not sm_8x, add a flag such as --set=chip=sm_90 to the first command.
"""

import sys
from pathlib import Path

import graft
import torch  # type: ignore[import]

M, K, N = 512, 768, 1024


def main(path: Path) -> None:
    layer = graft.load(path)
    # PyTorch's work and the library's are ordered by the stream, so nothing needs to wait.
    with torch.cuda.stream(torch.cuda.Stream()):
        x, w, bias = (torch.randn(shape, device="cuda") for shape in ((M, K), (K, N), (N,)))
        expected = torch.relu(x.double() @ w.double() + bias.double())
        result = layer(x, w, bias)

        # A graph replays all the launches of a call at once, on the same tensors.
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            replayed = layer(x, w, bias)
        graph.replay()
        error = max((y.double() - expected).abs().max().item() for y in (result, replayed))
    print(f"The largest difference from PyTorch is {error:.2g}.")
    sys.exit(0 if error < 1e-3 else 1)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
