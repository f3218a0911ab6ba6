"""A case's operands on the GPU, and the comparison of its results."""

import base64
import importlib
import math
import string
from collections.abc import Callable, Iterator
from typing import Any

import torch  # type: ignore[import]

from .manifest import FLOATS, FOLDER, TYPES

POISON = 0xFF  # A NaN in every float type.
MARGIN_BYTES = 4096


class Buffer:
    """A tensor between two margins, all poisoned, so that stray reads and writes show."""

    def __init__(self, description: Any, shape: Any = None, contents: bytes = b"") -> None:
        self.element = description["element_type"]
        shape = list(description["shape"] if shape is None else shape)
        dtype = getattr(torch, TYPES[self.element])
        size = math.prod(shape) * torch.empty((), dtype=dtype).element_size()
        self.bytes = torch.full(
            (size + 2 * MARGIN_BYTES,), POISON, dtype=torch.uint8, device="cuda"
        )
        self.inner = self.bytes[MARGIN_BYTES:-MARGIN_BYTES]
        self.tensor = self.inner.view(dtype).reshape(shape)
        if contents := contents or base64.b64decode(description.get("base64", "")):
            self.inner.copy_(torch.frombuffer(bytearray(contents), dtype=torch.uint8))

    def is_overrun(self) -> bool:
        margins = self.bytes[:MARGIN_BYTES], self.bytes[-MARGIN_BYTES:]
        return any(bool((margin != POISON).any()) for margin in margins)


def bind_expression(expression: str, arguments: list[Any]) -> Callable[[], Any]:
    names = dict(zip(string.ascii_lowercase, arguments, strict=False))
    function: Callable[[], Any] = eval(f"lambda: ({expression})", {"torch": torch, **names})
    return function


def compare(actual: Any, expected: Any, tolerance: float) -> str | None:
    """Says how a result differs from its float64 reference, if it does."""
    if actual.shape != expected.shape:
        return f"has shape {list(actual.shape)}, but the reference has {list(expected.shape)}"
    rounding = torch.finfo(actual.dtype).eps if actual.is_floating_point() else 0
    actual, expected = actual.double().reshape(-1), expected.reshape(-1)
    typical = (expected * expected).mean().item() ** 0.5
    excess = (actual - expected).abs() - (tolerance + rounding) * expected.abs()
    # A NaN fails this comparison, and argmax takes it for the largest.
    count = int((~(excess <= tolerance * typical)).sum().item())
    if not count:
        return None
    worst = int(excess.argmax().item())
    return (
        f"differs in {count} of {actual.numel()} elements; element {worst} is "
        f"{actual[worst].item():.7g}, expected {expected[worst].item():.7g}"
    )


def compare_with_recording(result: Buffer, expected: Any, bound: Any) -> str | None:
    numpy = importlib.import_module("numpy")
    # A bool that was never written must differ from both values.
    exact = result.inner if result.element == "i1" else result.tensor
    actual = (exact.double() if result.element in FLOATS else exact).cpu().numpy().reshape(-1)
    expected, bound = (x.reshape(-1) for x in numpy.broadcast_arrays(expected, bound))
    is_right = actual == expected
    if result.element in FLOATS:
        with numpy.errstate(invalid="ignore"):
            is_right |= (abs(actual - expected) <= bound) | numpy.isinf(bound)
        is_right |= numpy.isnan(actual) & numpy.isnan(expected)
    if is_right.all():
        return None
    first = is_right.argmin()
    return (
        f"differs in {(~is_right).sum()} of {actual.size} elements; element {first} is "
        f"{actual[first]:.9g}, expected {expected[first]:.9g} +- {bound[first]:.3g}"
    )


class Problem:
    """The operands of a case on the GPU, and what the results should be."""

    def __init__(self, case: Any, function: Any) -> None:
        self.case, self.recording = case, None
        if "recording" in case:
            self.recording = importlib.import_module("numpy").load(FOLDER / case["recording"])
            arrays = [self.recording[f"arguments{i}"] for i in range(len(function["arguments"]))]
            pairs = zip(function["arguments"], arrays, strict=True)
            arguments = [Buffer(entry, array.shape, array.tobytes()) for entry, array in pairs]
            self.expected = [self.recording[f"results{i}"] for i in range(len(function["results"]))]
        else:
            torch.manual_seed(0)
            arguments = [self.draw(i, entry) for i, entry in enumerate(function["arguments"])]
            expected = bind_expression(case["reference"], [b.tensor.double() for b in arguments])()
            self.expected = list(expected) if isinstance(expected, tuple) else [expected]
        self.inputs = [buffer.tensor for buffer in arguments]
        self.copies = [buffer.inner.clone() for buffer in arguments]
        results = [
            Buffer(entry, reference.shape if str in map(type, entry["shape"]) else None)
            for entry, reference in zip(function["results"], self.expected, strict=True)
        ]
        self.buffers = {"argument": arguments, "result": results}

    def draw(self, index: int, entry: Any) -> Buffer:
        shapes, deviations = self.case.get("shapes"), self.case.get("deviations")
        buffer = Buffer(entry, shapes[index] if shapes else None)
        if buffer.element in FLOATS:
            buffer.tensor.normal_(0, deviations[index] if deviations else 1)
        else:
            buffer.tensor.random_(*((0, 2) if buffer.element == "i1" else (-128, 128)))
        return buffer

    def find_mistakes(self) -> Iterator[str]:
        torch.cuda.synchronize()
        for kind, group in self.buffers.items():
            for index, buffer in enumerate(group):
                if buffer.is_overrun():
                    yield f"wrote outside {kind} {index}"
                if kind == "argument" and not torch.equal(buffer.inner, self.copies[index]):
                    yield f"wrote to argument {index}"
        for index, result in enumerate(self.buffers["result"]):
            expected = self.expected[index]
            if self.recording is None:
                text = compare(result.tensor, expected, self.case["tolerance"])
            else:
                text = compare_with_recording(result, expected, self.recording[f"bounds{index}"])
            if text:
                yield f"result {index} {text}"
