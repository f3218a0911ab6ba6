"""What a library says about its functions; docs/calling.md defines it."""

import json
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._elements import Element

VERSION = 1
Shape = tuple[int, ...]

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
    "min": min,
    "max": max,
}


def _evaluate(steps: list[str], inputs: Mapping[str, int]) -> int:
    values = dict(inputs)
    for position, step in enumerate(steps):
        words = step.split()
        operands = [values[word] if word in values else int(word) for word in words[::2]]
        value = int(_OPERATORS[words[1]](*operands)) if len(words) > 1 else operands[0]
        if value.bit_length() > 63:
            raise OverflowError
        values[f"${position}"] = value
    return value


@dataclass(frozen=True)
class Parameter:
    """An argument or a result of a function."""

    # As in the header: "arg0", "result1".
    name: str
    element: Element = field(repr=False)
    # None for a scalar argument. An extent is None if it is dynamic.
    shape: tuple[int | None, ...] | None
    written: bool
    extents: list[list[str]] | None = field(repr=False)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.element.dtype

    @property
    def dynamic_dims(self) -> list[int]:
        return [dim for dim, extent in enumerate(self.shape or ()) if extent is None]

    def __str__(self) -> str:
        extents = ("?" if extent is None else str(extent) for extent in self.shape or ())
        return self.element.names[0] + ("" if self.shape is None else f"[{', '.join(extents)}]")

    def compute_extents(self, inputs: Mapping[str, int]) -> list[int]:
        """The dynamic ones, given the scalars and the extents of the arguments by name."""
        return [_evaluate(steps, inputs) for steps in self.extents or ()]


@dataclass(frozen=True)
class Signature:
    name: str
    symbol: str
    device: str
    arguments: tuple[Parameter, ...]
    results: tuple[Parameter, ...]
    # For each parameter in C's order, its position among the arguments and then the results.
    order: tuple[int, ...]
    # The symbol of a function that gives the dynamic extents of the results.
    extents_function: str | None


def _read_function(entry: Any, device: str) -> Signature:
    groups: dict[str, list[Parameter]] = {"argument": [], "result": []}
    places = []
    for parameter in entry["parameters"]:
        is_result, group = parameter["kind"] == "result", groups[parameter["kind"]]
        places.append((is_result, len(group)))
        group.append(
            Parameter(
                f"{'result' if is_result else 'arg'}{len(group)}",
                Element(parameter["element_type"], parameter["element_bytes"]),
                None if parameter["shape"] is None else tuple(parameter["shape"]),
                parameter["written"],
                parameter.get("extents"),
            )
        )
    arguments, results = tuple(groups["argument"]), tuple(groups["result"])
    order = tuple(is_result * len(arguments) + index for is_result, index in places)
    helper = entry.get("extents_function")
    return Signature(entry["name"], entry["symbol"], device, arguments, results, order, helper)


def read_description(text: bytes) -> list[Signature]:
    """Raises ValueError."""
    try:
        description = json.loads(text)
        if (version := description["version"]) == VERSION:
            return [_read_function(f, description["device"]) for f in description["functions"]]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"its description is damaged ({error!r})") from None
    raise ValueError(
        f"its description has version {version}, and this package reads {VERSION}; "
        "upgrade the package"
    )
