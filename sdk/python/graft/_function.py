"""What calls share on every device: checks, the shapes of results, and the call into C."""

import abc
import ctypes
import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ._description import Parameter, Shape, Signature
from ._errors import CallError

# An operand as C gets it: its address or its value, its shape, and what keeps its memory alive.
Operand = tuple[Any, Shape, Any]

_BAD_EXTENTS, _OUT_OF_MEMORY = 2, 3
_FAILURES = {
    1: "a pointer is null or misaligned",
    4: "an assertion of the payload failed",
    5: "there is no CUDA driver or no GPU",
    6: "the device or its driver reported an error; set GRAFT_CUDA_VERBOSE=1 to see it",
    7: "this CPU lacks instructions that the code may use",
    8: "the file of weights beside the library is missing, or is not its own",
}


def check_element(parameter: Parameter, name: str, shape: Shape) -> None:
    if name not in parameter.element.names:
        raise TypeError(f"expected {parameter}, got {name}{list(shape)}")


class Function(abc.ABC):
    """A compiled function, from graft.compile or graft.load. Several threads may call it."""

    def __init__(self, path: Path, library: ctypes.CDLL, signature: Signature) -> None:
        self.path = path
        self.name = signature.name
        self.device = signature.device
        self.arguments = signature.arguments
        self.results = signature.results
        self._parameters = self.arguments + self.results
        self._layout = [(at, self._parameters[at].dynamic_dims) for at in signature.order]
        self._written = [at for at, p in enumerate(self._parameters) if p.written]
        self._writes_arguments = any(argument.written for argument in self.arguments)
        self._entry = library[signature.symbol]
        types: list[Any] = []
        for at, dims in self._layout:
            parameter = self._parameters[at]
            types.append(parameter.element.c_type if parameter.shape is None else ctypes.c_void_p)
            types += [ctypes.c_int64] * len(dims)
        self._entry.argtypes = types + [ctypes.c_void_p] * (self.device != "cpu")

        self._integers = [
            at for at, p in enumerate(self.arguments) if p.shape is None and p.element.range
        ]
        self._infer_shapes = functools.lru_cache(256)(self._compute_shapes)

    @abc.abstractmethod
    def __call__(self, *arguments: Any, out: Any = None, stream: Any = None) -> Any:
        """Gives the result, a tuple of several, or None.

        `out` is an array, or one for each result, to write in place of new ones. `stream` is for
        CUDA. Raises TypeError or ValueError for a bad argument, and CallError for a failure.
        """

    def __repr__(self) -> str:
        arguments, results = (", ".join(map(str, p)) for p in (self.arguments, self.results))
        results = results if len(self.results) == 1 else f"({results})"
        return f"<graft.Function {self.name}({arguments}) -> {results} on {self.device}>"

    def _list_values(self, arguments: tuple[Any, ...], out: Any) -> tuple[Any, ...]:
        """The arguments, and then the results if the caller gave those."""
        if len(arguments) != len(self.arguments):
            raise TypeError(
                f"{self.name} takes {len(self.arguments)} argument(s), got {len(arguments)}"
            )
        if out is None:
            return arguments
        results = tuple(out) if isinstance(out, (tuple, list)) else (out,)
        if len(results) != len(self.results):
            raise TypeError(
                f"{self.name} has {len(self.results)} result(s), got {len(results)} in out="
            )
        return arguments + results

    def _read(
        self, values: tuple[Any, ...], read_buffer: Callable[[Parameter, Any], Operand]
    ) -> list[Operand]:
        operands: list[Operand] = []
        try:
            for parameter, value in zip(self._parameters, values, strict=False):
                wanted = parameter.shape
                if wanted is None:
                    operands.append((parameter.element.convert_scalar(value), (), None))
                    continue
                operand = read_buffer(parameter, value)
                if operand[1] != wanted and not _fits(operand[1], wanted):
                    raise ValueError(f"expected {parameter}, got the shape {list(operand[1])}")
                operands.append(operand)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{self._describe(len(operands))} of {self.name}: {error}") from None
        if self._writes_arguments or len(values) > len(self.arguments):
            self._check_overlaps(operands)
        return operands

    def _describe(self, at: int) -> str:
        count = len(self.arguments)
        return f"argument {at}" if at < count else f"result {at - count}"

    def _check_overlaps(self, operands: list[Operand]) -> None:
        spans = [
            (address, address + math.prod(shape) * p.element.size)
            if p.shape is not None
            else (0, 0)
            for p, (address, shape, _) in zip(self._parameters, operands, strict=False)
        ]
        for at in self._written:
            start, end = spans[at] if at < len(spans) else (0, 0)
            for other, (first, last) in enumerate(spans):
                if first < end and start < last and other != at and first < last and start < end:
                    raise ValueError(
                        f"{self._describe(at)} of {self.name} is written, "
                        f"and overlaps {self._describe(other)}"
                    )

    def _find_result_shapes(self, operands: list[Operand]) -> Sequence[Shape]:
        shapes = tuple([operand[1] for operand in operands])
        return self._infer_shapes(shapes, *[operands[at][0] for at in self._integers])

    def _compute_shapes(self, shapes: tuple[Shape, ...], *integers: int) -> list[Shape]:
        inputs = {f"arg{at}": value for at, value in zip(self._integers, integers, strict=True)}
        for argument, shape in zip(self.arguments, shapes, strict=True):
            inputs |= {f"{argument.name}_dim{dim}": shape[dim] for dim in argument.dynamic_dims}
        extents = []
        for index, result in enumerate(self.results):
            if result.dynamic_dims and result.extents is None:
                raise TypeError(
                    f"the library does not say what shape result {index} of {self.name} has, "
                    "which may depend on data; pass the results in out="
                )
            try:
                extents += result.compute_extents(inputs)
            except ArithmeticError:
                raise self._refuse_extents(shapes) from None
        return self._fill_shapes(extents, shapes)

    def _fill_shapes(self, extents: list[int], given: Sequence[Shape]) -> list[Shape]:
        """The shapes of the results, with these dynamic extents."""
        if min(extents, default=0) < 0:
            raise self._refuse_extents(given)
        rest = iter(extents)
        return [tuple(next(rest) if e is None else e for e in r.shape or ()) for r in self.results]

    def _refuse_extents(self, shapes: Sequence[Shape]) -> ValueError:
        return ValueError(
            f"the operands of {self.name} do not fit each other: their shapes are "
            + ", ".join(str(list(shape)) for shape in shapes)
        )

    def _enter(self, operands: list[Operand], *stream: int) -> int:
        """Gives the status. ctypes releases the GIL meanwhile."""
        words = []
        for at, dims in self._layout:
            word, shape, _ = operands[at]
            words.append(word)
            for dim in dims:
                words.append(shape[dim])
        status: int = self._entry(*words, *stream)
        return status

    def _explain(self, status: int, operands: list[Operand]) -> Exception:
        if status == _BAD_EXTENTS:
            return self._refuse_extents([shape for _, shape, _ in operands])
        if status == _OUT_OF_MEMORY:
            return MemoryError(f"{self.name} has no memory for a temporary")
        return CallError(f"{self.name} failed: {_FAILURES.get(status, f'status {status}')}", status)


@functools.lru_cache(1024)
def _fits(shape: Shape, wanted: tuple[int | None, ...]) -> bool:
    pairs = zip(shape, wanted, strict=False)
    return len(shape) == len(wanted) and all(b in (a, None) for a, b in pairs)


def pack_results(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results) or None
