"""What the generators and the oracle pass to each other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random


@dataclass(frozen=True)
class Focus:
    """The ops that the next step targets, and what is known about them.

    A twin assumes that a dynamic extent fits the vector size given for it, so `bounds` must never
    be too small. The other fields only make good arguments likely.
    """

    tag: str = "focus"  # The unit attribute that marks the ops.
    kinds: str = ""  # "p" for each parallel loop, "r" for each reduction.
    bounds: tuple[int, ...] = ()  # No loop's extent is above its bound.
    exact: bool = True  # The bounds are the extents.
    static: bool = False  # The types show the extents.
    elements: tuple[str, ...] = ()  # The element type of each operand.
    inits: int = 1
    shrinks: bool = True  # A tile's extents are at most the tile sizes.
    inner_tiles: tuple[int, ...] = ()  # Vector sizes that follow those of the loops.
    producers: tuple[str, ...] = ()  # Tags of ops that feed it, the last one first.
    loop: str = ""  # The tag of a loop around it.
    overwritten: bool = False  # Each iteration writes the whole scratch buffer before it reads.


@dataclass(frozen=True)
class Step:
    """One payload-changing transform op, with the ops that find its arguments."""

    op: str
    lines: tuple[str, ...]
    focus: Focus  # Holds once the step is applied.
    atomic: bool  # It has one target, so a refusal leaves the whole payload as it was.
    keeps_meaning: bool
    unsound: str  # Why it must be refused, where running the result in order would not show it.


@dataclass(frozen=True)
class Failure:
    step: Step
    before: str  # The payload that the step was given.
    problem: str
    expected: str = ""  # What @main prints, if the problem is that it no longer does.
    config: tuple[str, ...] = ()  # The flags of graft-run, if the simulator found the problem.


@dataclass
class Case:
    """A payload with a @main or for a GPU, and a plan of steps that is worked off one at a time."""

    index: int
    rng: Random
    payload: str
    focus: Focus
    plan: list[Callable[["Case"], Step]]
    twins_only: bool = False  # Steps may use syntax that upstream's ops lack.
    config: list[str] = field(default_factory=list)  # The flags that compile it for a GPU.
    family: str = ""  # The kind of kernel.
    applied: list[tuple[Step, str]] = field(default_factory=list)  # With the payload before.
    refused: list[tuple[Step, str]] = field(default_factory=list)  # With the message.
    failure: Failure | None = None
    unjudged: str = ""  # Why the numbers could not be compared.
