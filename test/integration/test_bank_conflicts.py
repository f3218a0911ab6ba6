"""No access of a contraction's kernel to shared memory has a bank conflict.

The addresses come from running the kernel's index arithmetic for all threads at once.
"""

import operator
import re
import unittest

import numpy as np
from contractions import Product
from harness import output_of

OPERATORS = {
    "addi": operator.add,
    "muli": operator.mul,
    "divui": operator.floordiv,
    "remui": operator.mod,
    "andi": operator.and_,
    "xori": operator.xor,
    "minui": np.minimum,
}


def read_accesses(code, element_bytes):
    """For each access to shared memory: its line, its bytes, and each thread's address."""
    thread, count = re.search(r"threads\((%\w+),.*? in \(%\w+ = %c(\d+)", code).groups()
    shared = re.search(r"workgroup\((%\w+)|(%\w+) = memref\.view", code)
    values = {thread: np.arange(int(count))}
    for line in code.splitlines():
        if found := re.search(r"(%\w+) = arith\.constant (\d+) : index", line):
            values[found[1]] = int(found[2])
        elif found := re.search(r"(%\w+) = arith\.(\w+) (%\w+), (%\w+) : index", line):
            if found[2] in OPERATORS and found[3] in values and found[4] in values:
                values[found[1]] = OPERATORS[found[2]](values[found[3]], values[found[4]])
        elif "iter_args" in line:
            # The stages, as in the first turn.
            carried = re.findall(r"(%\w+) = (%\w+)", line.partition("iter_args")[2])
            values |= {name: values[first] for name, first in carried if first in values}
        elif found := re.search(r"(%\w+) = arith\.select %\w+, (%\w+), %\w+ : index", line):
            if found[2] in values:
                values[found[1]] = values[found[2]]
        elif found := re.search(r"memref\.view %\w+\[(%\w+)\].* to memref<8xi16", line):
            yield line, 16, values[found[1]]
        elif found := re.search(rf"{shared[1] or shared[2]}\[(%\w+)\](?:, (\d+))?", line):
            vector = re.search(r"vector<(\d+)x", line)
            lanes = int(found[2] or (vector[1] if vector else 1))
            size = 16 if "ldmatrix" in line else lanes * element_bytes
            yield line, size, values[found[1]] * element_bytes


def count_ways(addresses, size):
    """The most words of one bank among the lanes that shared memory serves together."""
    phases = addresses.reshape(-1, min(32, 128 // size))
    words = (
        np.unique((phase[:, None] + np.arange(0, size, 4)) // 4).astype(int) for phase in phases
    )
    return max(np.bincount(distinct % 32).max() for distinct in words)


class BankConflicts(unittest.TestCase):
    def check(self, element, sizes, *settings):
        flags = ["--config=cuda", "--stop-after=tile", *(f"--set={s}" for s in settings)]
        for maps in (("m,k", "k,n", "m,n"), ("k,m", "n,k", "m,n")):
            product = Product(maps, element, **dict(zip("mnk", sizes, strict=True)))
            code = output_of("graft-opt", *flags, stdin=product.payload)
            accesses = list(read_accesses(code, int(element[1:]) // 8))
            self.assertGreater(len(accesses), 8)
            for line, size, addresses in accesses:
                self.assertEqual(count_ways(addresses, size), 1, f"{product} {settings}: {line}")

    def test_a_conflict_is_seen(self):
        self.assertEqual(count_ways(np.arange(32) * 8, 4), 2)
        self.assertEqual(count_ways(np.arange(32) * 128, 16), 8)

    def test_fma(self):
        self.check("f32", (4096, 4096, 4096))
        self.check("f32", (4096, 4096, 4096), "tile_n=128", "thread_n=8")
        self.check("f32", (2047, 1531, 1001))
        self.check("f32", (256, 256, 256))

    def test_tensor_cores(self):
        self.check("f16", (4096, 4096, 4096))
        self.check("f16", (4096, 4096, 4096), "mma_tile_k=64", "mma_stages=3")
        self.check("f16", (2047, 1531, 1001))
        self.check("f16", (256, 128, 192))
        self.check("f16", (250, 130, 200))
        for sizes in ((4096, 4096, 4096), (256, 128, 192)):
            self.check("i8", sizes)
            self.check("f32", sizes, "tf32=1")


if __name__ == "__main__":
    unittest.main()
