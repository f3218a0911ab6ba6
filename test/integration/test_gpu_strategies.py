"""Reductions and elementwise ops on the simulator, against NumPy.

The inputs are small integers, so every sum is exact whatever its order.
"""

import json
import re
import unittest

import numpy as np
from harness import FolderTest, output_of

TYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i8": "i1", "i32": "i4", "i64": "i8"}
PORTABLE = ("warp_size=0", "vector_bytes=4")


def tensor(shape, element="f32", dynamic=False):
    return "tensor<" + "x".join([*("?" if dynamic else str(n) for n in shape), element]) + ">"


def generic(ins, outs, body, element="f32", dynamic=False, **extents):
    """A function of one op, whose operands are given by their loops, as in einsum."""
    loops = list(extents)
    operands = [*ins, *outs]
    shapes = [[extents[loop] for loop in operand] for operand in operands]
    types = [tensor(shape, element, dynamic) for shape in shapes]
    names = [f"%t{i}" for i in range(len(operands))]
    maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(o)})>" for o in operands]
    kinds = ['"parallel"' if loop in outs[0] else '"reduction"' for loop in loops]
    split = len(ins)
    results = ", ".join(types[split:])
    payload = f"""func.func @f({", ".join(map(": ".join, zip(names, types, strict=True)))})
        -> ({results}) {{
      %r:{len(outs)} = linalg.generic
          {{indexing_maps = [{", ".join(maps)}], iterator_types = [{", ".join(kinds)}]}}
          ins({", ".join(names[:split])} : {", ".join(types[:split])})
          outs({", ".join(names[split:])} : {results}) {{
      ^bb0({", ".join(f"%{name}: {element}" for name in "abcdef"[: len(operands)])}):
        {body.replace("$T", element)}
      }} -> ({results})
      return {", ".join(f"%r#{i}" for i in range(len(outs)))} : {results}
    }}"""
    generator = np.random.default_rng(1)
    return payload, [generator.integers(-3, 4, s).astype(TYPES[element]) for s in shapes]


def binary(op):
    return f"%r = arith.{op} %a, %b : $T\nlinalg.yield %r : $T"


class Strategies(FolderTest):
    def compile(self, payload, *settings):
        """The PTX, and the kernels of the launch description."""
        flags = [self.write("f.mlir", payload), *(f"--set={setting}" for setting in settings)]
        output_of("graft-opt", "--config=cuda", *flags, "--emit=ptx", "-o", self.folder / "f.ptx")
        description = json.loads((self.folder / "f.json").read_text())
        return (self.folder / "f.ptx").read_text(), description["kernels"]

    def check(self, payload, inputs, expected, *settings):
        flags = [self.write("f.mlir", payload), *(f"--set={setting}" for setting in settings)]
        for i, values in enumerate(inputs):
            np.save(self.folder / f"in{i}.npy", values)
            flags.append(f"--input={self.folder}/in{i}.npy")
        outputs = [self.folder / f"out{i}.npy" for i in range(len(expected))]
        flags += [f"--output={output}" for output in outputs]
        output_of("graft-run", "--config=cuda", "--device=sim", "--check", *flags)
        for output, values in zip(outputs, expected, strict=True):
            np.testing.assert_array_equal(np.load(output), values)

    def check_sum(self, source, result, *settings, element="f32", **options):
        op = "addf" if element[0] == "f" else "addi"
        with self.subTest(f"{source}->{result} {settings} {element} {options}"):
            payload, (a, b) = generic([source], [result], binary(op), element, **options)
            self.check(payload, [a, b], [np.einsum(f"{source}->{result}", a) + b], *settings)

    def test_rows(self):
        self.check_sum("ij", "i", i=13, j=50)
        self.check_sum("ij", "i", i=3, j=1028)
        self.check_sum("ijk", "j", i=5, j=6, k=12)
        self.check_sum("ij", "i", *PORTABLE, i=3, j=700)

    def test_columns(self):
        self.check_sum("ij", "j", i=70, j=45)
        self.check_sum("ij", "j", i=5000, j=3)
        self.check_sum("ijk", "ki", *PORTABLE, i=3, j=300, k=20)

    def test_deep(self):
        self.check_sum("ij", "", i=301, j=211)
        self.check_sum("ij", "i", "threads=64", *PORTABLE, i=3, j=5001)

    def test_element_types(self):
        for element in ("f16", "f64", "i8", "i64"):
            self.check_sum("ij", "i", element=element, i=3, j=336)

    def test_dynamic(self):
        for rows, depth in ((9, 7), (2, 4100), (3, 0), (0, 3)):
            self.check_sum("ij", "i", dynamic=True, i=rows, j=depth)
        self.check_sum("ij", "j", dynamic=True, i=301, j=35)
        self.check_sum("i", "", dynamic=True, i=20003)

    def test_several_inits(self):
        body = """%sum = arith.addi %a, %b : $T
        %most = arith.maxsi %c, %a : $T
        linalg.yield %sum, %most : $T, $T"""
        payload, (a, b, c) = generic(["ij"], ["i", "i"], body, "i32", i=2, j=40000)
        a[0, 39999], c[1] = 77, 99
        self.check(payload, [a, b, c], [a.sum(1) + b, [77, 99]])

    def test_order_is_kept_where_it_matters(self):
        payload, (a, b) = generic(["ij"], ["i"], binary("subf"), i=3, j=64)
        self.check(payload, [a, b], [a[:, 1::2].sum(1) - a[:, ::2].sum(1) + b])

    def test_choice_of_strategy(self):
        def launch(source, result, **extents):
            ptx, kernels = self.compile(generic([source], [result], binary("addf"), **extents)[0])
            return "shfl.sync" in ptx, max(kernel["grid"][0] for kernel in kernels)

        self.assertEqual(launch("ij", "i", i=4096, j=1024), (True, 1024))
        self.assertEqual(launch("i", "", i=1 << 24), (True, 1024))
        self.assertEqual(launch("ij", "i", i=4096, j=9), (False, 16))
        self.assertEqual(launch("ij", "j", i=64, j=1 << 20), (False, 4096))

    def test_softmax_shuffles(self):
        kind = tensor([6, 520])
        payload = f"""func.func @f(%a: {kind}) -> {kind} {{
          %e = tensor.empty() : {kind}
          %r = linalg.softmax dimension(1) ins(%a : {kind}) outs(%e : {kind}) -> {kind}
          return %r : {kind}
        }}"""
        ptx, _ = self.compile(payload)
        self.assertEqual(sum("shfl.sync" in kernel for kernel in ptx.split(".entry")), 1)
        output_of("graft-run", self.folder / "f.mlir", "--config=cuda", "--device=sim", "--check")

    def test_elementwise(self):
        for second, options in (
            ("ij", {"i": 7, "j": 151}),
            ("ij", {"i": 7, "j": 151, "dynamic": True}),
            ("j", {"i": 7, "j": 150}),
            ("j", {"i": 7, "j": 152, "dynamic": True}),
            ("j", {"i": 7, "j": 151, "dynamic": True}),
            ("i", {"i": 7, "j": 152, "element": "f16"}),
            ("ji", {"i": 70, "j": 45}),
            ("ji", {"i": 33, "j": 65, "dynamic": True}),
            ("ji", {"i": 3, "j": 40}),
        ):
            with self.subTest(f"{second} {options}"):
                payload, (a, b, c) = generic(["ij", second], ["ij"], binary("subf"), **options)
                other = {"ji": b.T, "i": b[:, None]}.get(second, b)
                self.check(payload, [a, b, c], [a - other])

    def test_accesses_are_wide_and_indices_cheap(self):
        def code(second, **options):
            ptx, _ = self.compile(generic(["ijk", second], ["ijk"], binary("mulf"), **options)[0])
            return ptx.split(".entry")[1]

        for ptx in (code("ijk", i=30, j=50, k=70), code("k", i=30, j=50, k=72)):
            accesses = re.findall(r"(?:ld|st)\.global\S*", ptx)
            self.assertEqual(len(accesses), 3)
            for access in accesses:
                self.assertRegex(access, r"\.v4\.[bf]32|\.v2\.b64")
            self.assertNotRegex(ptx, r"(div|rem|mul\.hi)\.[us]64")
        self.assertNotRegex(code("ijk", i=1, j=1, k=1, dynamic=True), r"\s(div|rem)\.")


if __name__ == "__main__":
    unittest.main()
