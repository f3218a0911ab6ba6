"""From a PyTorch module to an ONNX file."""

import contextlib
import importlib.util
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any


def is_module(model: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


@contextlib.contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, mode in modes:
            part.training = mode


def export(module: Any, inputs: Any, options: Mapping[str, Any], path: Path) -> None:
    """Exports what `module` computes in eval mode. `options` go to torch.onnx.export."""
    torch = sys.modules["torch"]
    inputs = tuple(inputs) if isinstance(inputs, (tuple, list)) else (inputs,)
    # The newer exporter needs onnxscript, whose optimizer folds some batch norms wrongly.
    has_norms = any(isinstance(m, torch.nn.modules.batchnorm._BatchNorm) for m in module.modules())
    prefers_newer = not has_norms and importlib.util.find_spec("onnxscript") is not None
    is_newer = options.get("dynamo", "dynamic_shapes" in options or prefers_newer)
    defaults: dict[str, Any] = {"opset_version": 20, "dynamo": is_newer, "verbose": False}
    if is_newer and has_norms:
        defaults["optimize"] = False
    with _evaluating(module):
        torch.onnx.export(module, inputs, str(path), **{**defaults, **options})
