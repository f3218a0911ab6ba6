"""The entries of a table of cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Params = Mapping[str, int | str]


@dataclass(frozen=True)
class Case:
    """In the expressions, `a`, `b`, `c`, ... are the function's arguments, as torch tensors."""

    name: str
    # One public function on tensors.
    payload: str
    # An expression for the result, or a tuple for several. It is given float64 arguments.
    reference: str
    # What the kernel is timed against: the first that the installed PyTorch accepts.
    baselines: Sequence[str]
    # Each is a set of params of the cuda config. One that names a `chip` is for that chip alone.
    variants: Sequence[Params]
    # The work of one call, for the rate: one or the other.
    flops: int = 0
    bytes_moved: int = 0
    # The error allowed, relative to an element's size plus the result's root mean square. The
    # default passes a sum of thousands of terms in f32, and fails one in TF32.
    tolerance: float = 5e-5
    # Of each argument, if any has dynamic extents.
    shapes: Sequence[Sequence[int]] = ()
    # The standard deviation of each argument, if any is not 1.
    deviations: Sequence[float] = ()
    # What all the variants have, and which is no choice of speed.
    params: Params = field(default_factory=dict)


@dataclass(frozen=True)
class RecordedCase:
    """A function whose arguments and results come with it, as NumPy arrays. It is not timed."""

    name: str
    payload: str
    arguments: Sequence[Any]
    results: Sequence[Any]
    # How far each element of each result may be off.
    bounds: Sequence[Any]
    variants: Sequence[Params] = ({},)
    params: Params = field(default_factory=dict)
