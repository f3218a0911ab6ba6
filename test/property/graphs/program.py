"""A graph as a payload with its inputs and expected results."""

import dataclasses

import numpy as np
from graphs.numbers import DTYPES, FLOATS
from graphs.text import listed, typed, types_of


@dataclasses.dataclass
class Program:
    """The part of a graph that some results need, with the nodes in `cut` turned into arguments."""

    graph: object
    results: list
    cut: frozenset = frozenset()

    def __post_init__(self):
        needed, self.nodes, self.arguments = set(self.results), [], []
        for node in reversed(self.graph.nodes):
            if node in self.cut:
                self.arguments[:0] = [v for v in node.results if v in needed]
            elif node.has_state or needed.intersection(node.results):
                self.nodes.insert(0, node)
                needed.update(node.operands)
        self.arguments[:0] = [v for v in self.graph.arguments if v in needed]

    def text(self):
        parameters, lines = [], []
        for a in self.arguments:
            if a.type == "bf16":  # NumPy has no bf16, so its bits are passed.
                bits = dataclasses.replace(a, name=a.name + "_bits", type="i16")
                lines.append(f"{a.name} = arith.bitcast {bits.name} : {bits.mlir} to {a.mlir}")
                a = bits
            parameters.append(f"{a.name}: {a.mlir}")
        lines += [line for node in self.nodes for line in node.lines] + [
            f"return {typed(self.results)}"
        ]
        head = f"func.func @graph({listed(parameters)}) -> ({types_of(self.results)}) {{\n"
        body = "".join(f"  {line}\n" for line in lines)
        beside = "".join(f"{text}\n" for text in self.graph.symbols.values())
        return beside + head + body + "}\n"

    def get_inputs(self):
        arrays = [a.val.astype(DTYPES[a.type]) for a in self.arguments]
        return [
            np.asarray((array.view("i4") >> 16).astype("i2")) if a.type == "bf16" else array
            for a, array in zip(self.arguments, arrays, strict=True)
        ]

    def write(self, folder):
        """Writes the payload, inputs and expected results, and returns graft-run's arguments."""
        (folder / "graph.mlir").write_text(self.text())
        for i, array in enumerate(self.get_inputs()):
            np.save(folder / f"in{i}.npy", array)
        for i, r in enumerate(self.results):
            np.save(folder / f"expected{i}.npy", r.val.astype(DTYPES[r.type]))
        inputs = [f"--input=in{i}.npy" for i in range(len(self.arguments))]
        return ["graph.mlir", *inputs, *(f"--output=out{i}.npy" for i in range(len(self.results)))]


def difference(expected, actual):
    """Says how an array differs from a Value, or returns None."""
    if actual.shape != expected.shape:
        return f"has the shape {actual.shape}, and should have {expected.shape}"
    right = actual == expected.val
    if expected.type in FLOATS:
        right = (
            right
            | (abs(actual - expected.val.reshape(actual.shape)) <= expected.err)
            | np.isinf(expected.err)
        )
        right = right | (np.isnan(actual) & np.isnan(expected.val))
    if np.all(right):
        return None
    at = np.unravel_index(np.argmin(right), actual.shape)
    wanted = f"{expected.val[at]} +- {expected.err[at]:.3g}"
    first = f"{list(map(int, at))} is {actual[at]}, and should be {wanted}"
    return f"{np.size(right) - np.sum(right)} of {actual.size} elements differ; {first}"


def shrunk(program):
    """Programs with fewer results or fewer nodes."""
    graph, results, cut = program.graph, program.results, program.cut
    if len(results) > 1:
        yield from (Program(graph, [r], cut) for r in results)
    if len(results) > 2:
        yield from (
            Program(graph, results[:i] + results[i + 1 :], cut) for i in range(len(results))
        )
    for node in reversed(program.nodes):
        if len(program.nodes) > 1 and not node.has_state:
            yield Program(graph, results, cut | {node})
    for node in reversed(program.nodes[:-1]):
        if node.results:
            yield Program(graph, node.results, cut)
