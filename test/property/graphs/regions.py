"""Regions whose ops are a random graph of their own, and that can run several times."""

import dataclasses

import numpy as np
from graphs.builder import Builder
from graphs.numbers import require
from graphs.scalars import Block


@dataclasses.dataclass
class Run:
    """One run of a region."""

    lines: list
    yields: list
    # The tensors from outside that it reads.
    captured: list
    has_state: bool


class Region:
    """Draws its ops as it first runs. Later runs make the same draws on other numbers."""

    def __init__(self, graph, fill):
        """`fill` takes the region's arguments, adds ops, and gives what to yield."""
        self.graph, self.fill, self.first = graph, fill, None
        self.start = self.position()

    def position(self):
        graph = self.graph
        return graph.rng.getstate(), graph.np_rng.bit_generator.state, graph.count

    def seek(self, position):
        graph = self.graph
        graph.rng.setstate(position[0])
        graph.np_rng.bit_generator.state, graph.count = position[1:]

    def run(self, arguments):
        graph, resume = self.graph, self.position()
        kept = ("kind", "lines", "operands", "nodes", "values", "arguments", "depth")
        outer = {name: getattr(graph, name) for name in kept}
        if self.first:
            self.seek(self.start)
        else:
            self.visible = list(graph.values)
        graph.nodes, graph.values, graph.arguments = [], self.visible + arguments, []
        graph.depth += 1
        try:
            yields = self.fill(arguments)
            nodes, added = graph.nodes, graph.arguments
        finally:
            vars(graph).update(outer)

        inside = arguments + [v for node in nodes for v in node.results]
        used = [v for node in nodes for v in node.operands] + yields
        captured = list(dict.fromkeys(v for v in used if v not in inside))
        lines = [line for node in nodes for line in node.lines]
        run = Run(lines, yields, captured, any(node.has_state for node in nodes))
        if self.first:
            # An op may suit the first numbers and not these.
            require(lines == self.first.lines)
            self.seek(resume)
        else:
            self.first = run
            graph.arguments += added
            graph.operands += captured
        return run

    def preview(self, arguments):
        """Draws the ops, and leaves the globals as they were."""
        state = dict(self.graph.state)
        run = self.run(arguments)
        self.graph.state = state
        return run


class Regions(Builder):
    def parameters(self, values):
        """Block arguments that start as these tensors."""
        return [dataclasses.replace(v, name=self.fresh("p")) for v in values]

    @staticmethod
    def holding(parameters, values):
        return [
            dataclasses.replace(p, val=v.val, err=v.err)
            for p, v in zip(parameters, values, strict=True)
        ]

    def results_like(self, values):
        return [self.result(v.type, (v.val, v.err), v.dynamic) for v in values]

    def conforming(self, like):
        """A tensor of the type of `like`: one that is there, or one made of some that are."""
        fitting = [v for v in self.values if (v.mlir, v.shape) == (like.mlir, like.shape)]
        recent = self.values[-1]
        if self.chance(0.8 if recent in fitting else 0.25):
            return recent if recent in fitting and self.chance(0.7) else self.rng.choice(fitting)
        self.kind, self.lines, self.operands = "conform", [], [like]
        extents, ins, arguments = self.loops_over(like, self.rng.choice([1, 1, 2]))
        block, loops = Block(self), ins[0][1]
        y = block.cast(block.expression(list(arguments)), like.type)
        out = like if self.chance(0.5) else self.empty([extents[i] for i in loops], like.type)
        arguments.append(self.element(out, loops, like.rank))
        shape = [n for n, _ in extents]
        number = y.moved(lambda x: np.broadcast_to(x, shape).transpose(loops))
        self.generic(like.rank, [], ins, [(out, loops)], arguments, block, [y], [number])
        return self.values[-1]

    def region(self, likes=None, weights=None):
        """A few ops, and then a tensor like each of `likes`, or of the region's arguments."""

        def fill(arguments):
            self.add_ops(self.rng.choice([0, 1, 1, 2, 3]), weights or self.weights)
            return [self.conforming(v) for v in likes or arguments]

        return Region(self, fill)
