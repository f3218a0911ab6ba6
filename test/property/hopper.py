"""Runs seeded random contractions for sm_90a on the simulator, and compares them with NumPy.

    PYTHONPATH=test/support test/property/hopper.py --seeds 0:200     (with build/bin on PATH)

Each is compiled to a library, whose own host code makes the tensor maps. A case fails if its
numbers are wrong in either order of the threads, if ptxas warns of spills or of serialized wgmma,
or if it uses wgmma when its alignment should rule that out, or the other way round.
"""

import argparse
import ctypes
import json
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import run
from simulated_driver import DRIVER, download, from_bits, to_bits, upload

PARAMS = {
    "wgmma_tile_m": (0, 64, 128, 256),
    "wgmma_tile_n": (0, 64, 128, 256),
    "wgmma_stages": (2, 3, 6),
    "wgmma_producer": (0, 1, 1),
    "wgmma_blocks": (0, 1, 4, 132),
    "wgmma_cluster": (1, 2, 2, 4),
    "wgmma_parity": (0, 1, 1, 1),
}
# What a large problem gets, but for so few blocks that each takes several tiles.
LARGE = {"wgmma_tile_m": 128, "wgmma_tile_n": 256, "wgmma_blocks": 2}


class Case:
    """`c + a b`, or `a b`, and then perhaps a bias, a ReLU and a narrowing."""

    def __init__(self, seed):
        draw = random.Random(seed)
        self.element = draw.choice(("f16", "bf16"))
        batch = draw.choice(("", "", "p", "p", "pq"))
        rows, columns = draw.choice(("mk", "km")), draw.choice(("kn", "nk"))
        # The right factor may be shared, and a batch may lie between rows, as heads do.
        self.indices = [batch + rows, batch[draw.randint(0, 1) :] + columns, batch + "mn"]
        if batch == "p" and draw.random() < 0.3:
            self.indices[:2] = [x[0] + "p" + x[1] for x in (rows, columns)]
        is_large = draw.random() < 0.4
        self.params = LARGE if is_large else {k: draw.choice(v) for k, v in PARAMS.items()}
        most = 260 if batch else 520
        self.extents = {x: 2 for x in batch}
        self.extents |= {x: draw.randint(130 if is_large else 8, most) for x in "mn"}
        self.extents["k"] = draw.randint(8, 100 if batch else 400)
        contiguous = {rows[1], columns[1]}
        for x in "mnk":
            if draw.random() < 0.2:
                self.extents[x] += -self.extents[x] % 64
            elif x in contiguous and draw.random() < 0.95:
                self.extents[x] += -self.extents[x] % 8
        self.dynamic = draw.choice(("", "", "", self.indices[0][0].strip("k")))
        # Loops that only the left factor has are rows, which need one stride between them.
        has_two_strides = "p" not in self.indices[1] and batch and (rows == "km" or batch == "pq")
        self.uses_wgmma = not has_two_strides and all(self.extents[x] % 8 == 0 for x in contiguous)
        self.has_init = bool(self.dynamic) or draw.random() < 0.5
        self.epilogue = draw.choice((None, "f32", self.element))

    def __str__(self):
        return str(vars(self))

    def type(self, indices, element):
        sizes = ("?" if x == self.dynamic else str(self.extents[x]) for x in indices)
        return f"tensor<{'x'.join([*sizes, element])}>"

    def generic(self, loops, operands):
        maps = ", ".join(f"affine_map<({','.join(loops)}) -> ({','.join(x)})>" for x in operands)
        kinds = ", ".join('"reduction"' if x == "k" else '"parallel"' for x in loops)
        return f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"

    def payload(self):
        kept, element, last = self.indices[2], self.element, self.epilogue or "f32"
        a, b = (self.type(x, element) for x in self.indices[:2])
        c, bias, result = self.type(kept, "f32"), self.type("n", "f32"), self.type(kept, last)
        position = max(kept.find(self.dynamic), 0)
        narrow = f"arith.truncf %relu : f32 to {last}"
        epilogue = f"""%position = arith.constant {position} : index
          %size = tensor.dim %c, %position : {c}
          %empty = tensor.empty({"%size" if self.dynamic else ""}) : {result}
          %result = {self.generic(kept, (kept, "n", kept))}
              ins(%sums, %bias : {c}, {bias}) outs(%empty : {result}) {{
          ^bb0(%sum: f32, %x: f32, %old: {last}):
            %s = arith.addf %sum, %x : f32
            %relu = arith.maximumf %s, %zero : f32
            {f"%narrow = {narrow}" if last != "f32" else ""}
            linalg.yield {"%narrow" if last != "f32" else "%relu"} : {last}
          }} -> {result}"""
        return f"""func.func @f(%a: {a}, %b: {b}, %c: {c}, %bias: {bias}) -> {result} {{
          %zero = arith.constant 0.0 : f32
          %zeros = linalg.fill ins(%zero : f32) outs(%c : {c}) -> {c}
          %sums = {self.generic(kept + "k", self.indices)}
              ins(%a, %b : {a}, {b}) outs({"%c" if self.has_init else "%zeros"} : {c}) {{
          ^bb0(%x: {element}, %y: {element}, %sum: f32):
            %wx = arith.extf %x : {element} to f32
            %wy = arith.extf %y : {element} to f32
            %p = arith.mulf %wx, %wy : f32
            %s = arith.addf %sum, %p : f32
            linalg.yield %s : f32
          }} -> {c}
          {epilogue if self.epilogue else ""}
          return {"%result" if self.epilogue else "%sums"} : {result}
        }}"""

    def pass_buffer(self, address, indices):
        return [address, *(ctypes.c_int64(self.extents[x]) for x in indices if x == self.dynamic)]

    def call(self, function):
        """What is wrong with the library's numbers, or None. They are exact, even in bf16."""
        draw = np.random.default_rng(0)
        operands = [*self.indices, "n"]
        a, b, c, bias = (
            draw.integers(-1, 2, [self.extents[x] for x in each]).astype("f4") for each in operands
        )
        expected = np.einsum("{},{}->{}".format(*self.indices), a, b, optimize=True)
        expected = expected + c * self.has_init
        if self.epilogue:
            expected = np.maximum(expected + bias, 0)
        arguments = []
        for x, indices in zip(
            (*(to_bits(x, self.element) for x in (a, b)), c, bias), operands, strict=True
        ):
            arguments += self.pass_buffer(upload(x), indices)
        is_narrow = self.epilogue == self.element
        blank = np.full(c.shape, 0xFFFF, "u2") if is_narrow else np.full(c.shape, np.nan, "f4")
        for reverse in (False, True):
            DRIVER.reverseSimulator(reverse)
            result = upload(blank)
            if status := function(*arguments, *self.pass_buffer(result, self.indices[2]), None):
                return f"status {status}: {DRIVER.getSimulatorError().decode()}"
            got = download(result, blank)
            if not np.array_equal(from_bits(got, self.element) if is_narrow else got, expected):
                return "wrong numbers"
        return None

    def judge(self, library):
        flags = [f"--set={name}={value}" for name, value in self.params.items()]
        flags += ["--config=cuda", "--set=chip=sm_90a", "--emit=shared", "-o", library]
        made = run("graft-opt", *flags, stdin=self.payload())
        # Tiles of 256 rows are no default, and may spill a few registers in an epilogue.
        may_warn = self.params["wgmma_tile_m"] == 256 and "wgmma" not in made.stderr
        if made.returncode or (made.stderr and not may_warn):
            return made.stderr
        kernels = json.loads(library.with_suffix(".json").read_text())["kernels"]
        if ["tensor_maps" in kernel for kernel in kernels] != [self.uses_wgmma]:
            return f"unexpected kernels: {kernels}"
        return self.call(ctypes.CDLL(library).f)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", default="0:200", help="FIRST:END")
    seeds = range(*map(int, parser.parse_args().seeds.split(":")))
    failures = with_wgmma = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            case = Case(seed)
            with_wgmma += case.uses_wgmma
            if problem := case.judge(Path(folder, f"{seed}.so")):
                failures += 1
                print(f"seed {seed}: {problem}\n  {case}", flush=True)
    print(f"{len(seeds)} contractions, {with_wgmma} with wgmma: {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
