"""A random function, from a seed."""

import contextlib

from graphs.control import ControlFlow
from graphs.layout import LayoutOps
from graphs.numbers import Unfit
from graphs.structured import StructuredOps


class Graph(StructuredOps, LayoutOps, ControlFlow):
    PLAIN = {
        "elementwise": 9,
        "named": 3,
        "transpose": 2,
        "broadcast": 1,
        "reduce": 6,
        "ordered": 3,
    }
    PLAIN |= {"contract": 7, "window": 5, "softmax": 1, "pad": 2, "concat": 2, "extract_slice": 3}
    PLAIN |= {"insert_slice": 3, "expand": 2, "collapse": 2, "gather": 2, "cast": 0.5}
    CONTROL = {"for": 6, "while": 5, "if": 5, "forall": 8, "call": 5, "constant_global": 2}
    STATE = {"load": 12, "store": 12}

    def __init__(self, seed):
        """Three graphs in four have control flow, and half of those have mutable globals."""
        super().__init__(seed)
        favourites = self.rng.sample(list(self.PLAIN), 4)
        self.weights = {kind: 12 if kind in favourites else w / 3 for kind, w in self.PLAIN.items()}
        if seed % 4:
            self.allow_control_flow()
        else:
            self.choose_shapes()
        while not self.values:
            self.add_ops(self.rng.randint(3, 7 if seed % 4 else 12), self.weights)
        read = [v for node in self.nodes for v in node.operands]
        self.results = [v for v in self.values if v not in read and v not in self.arguments]
        self.results += self.rng.choices(
            self.values, k=self.rng.choice([0, 1, 2]) or not self.results
        )

    def allow_control_flow(self):
        """A GPU may run a loop in one thread, and lavapipe cuts long ones short, so keep small."""
        self.sizes = self.rng.choice([[4], [2, 4, 6], [1, 2, 3, 4, 5], [1, 2, 8], [0, 1, 2, 4]])
        self.max_rank, self.max_elements, self.max_steps = 4, 128, 512
        self.weights |= self.CONTROL
        for _ in range(self.rng.choice([0, 0, 1, 2])):
            with contextlib.suppress(Unfit):
                shape = [self.size() for _ in range(self.rng.randint(0, 2))]
                value = self.declare(shape, self.type(), True)
                self.state[value.name] = value
        if self.state:
            self.weights |= self.STATE

    def choose_shapes(self):
        """Favours one family of shapes, so that equal and odd extents meet often."""
        family = self.rng.choice(["any", "square", "square", "ones", "empty", "rank 8", "large"])
        if family == "square":
            self.sizes = [self.rng.choice([2, 4, 5, 8, 16, 17, 32])]
        elif family == "ones":
            self.sizes = [1, 1, self.rng.choice([2, 7, 33])]
        elif family == "empty":
            self.sizes = [0, 1, 4, 17]
        elif family == "rank 8":
            self.sizes, self.max_rank = [1, 2, 2, 3, 4, 5], 8
        elif family == "large":
            self.sizes = [
                1,
                4,
                9,
                *self.rng.sample([96, 128, 193, 256, 521, 1031, 4099, 70_001], 3),
            ]
            self.max_elements, self.max_steps = 400_000, 12_000_000
