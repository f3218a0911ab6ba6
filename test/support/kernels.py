"""Runs kernels that are written by hand on the simulator."""

import re

import numpy as np
from harness import SOURCE, FolderTest, run

CONFIG = SOURCE / "test/integration/Inputs/kernels.yaml"
SHARED = "#gpu.address_space<workgroup>"


def element_of(array):
    return ("f" if array.dtype.kind == "f" else "i") + str(8 * array.itemsize)


def memref_of(array):
    return "memref<" + "x".join([*map(str, array.shape), element_of(array)]) + ">"


def launch(body, arrays, grid=(1, 1, 1), block=(32, 1, 1), shared=None, dynamic=None, top=""):
    """A function of `arrays` that launches `body`.

    In it, `!a` is the type of the buffer `%a`, `%c5` is the index 5, and `%i5` the i32.
    `%tx` and `%bx` are the thread's and the block's ids, and `%t` is `%tx` as an i32.
    """
    types = {name: memref_of(array) for name, array in arrays.items()}
    for name, shape in (shared or {}).items():
        types[name] = f"memref<{shape}, {SHARED}>"
        top += f'\nmemref.global "private" @{name} : !{name} {{alignment = 16}}'
        body = f"%{name} = memref.get_global @{name} : !{name}\n{body}"
    ids = ", ".join(f"%{{0}}{axis}" for axis in "xyz")
    sizes = [
        ", ".join(f"%{kind}{axis} = %c{size}" for axis, size in zip("xyz", extents, strict=True))
        for kind, extents in (("g", grid), ("n", block))
    ]
    text = f"""gpu.launch blocks({ids.format("b")}) in ({sizes[0]})
        threads({ids.format("t")}) in ({sizes[1]})
        {f"dynamic_shared_memory_size %i{dynamic}" if dynamic else ""} {{
      %t = arith.index_cast %tx : index to i32
      {body}
      gpu.terminator
    }}"""
    constants = [
        f"%{kind}{value} = arith.constant {value} : {'index' if kind == 'c' else 'i32'}"
        for kind, value in sorted(set(re.findall(r"%([ci])(-?\d+)\b", text)))
    ]
    aliases = [f"!{name} = {kind}" for name, kind in types.items()]
    arguments = ", ".join(f"%{name}: !{name}" for name in arrays)
    return "\n".join([*aliases, top, f"func.func @f({arguments}) {{", *constants, text, "return }"])


class KernelTest(FolderTest):
    def simulate(self, body, arrays, *flags, **options):
        self.source = self.write("kernel.mlir", launch(body, arrays, **options))
        flags = [*flags, f"--config={CONFIG}", "--device=sim"]
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
            flags += [f"--input={name}.npy", f"--output={name}.out.npy"]
        return run("graft-run", self.source.name, *flags, cwd=self.folder)

    def compute(self, body, arrays, *flags, **options):
        """What the last of `arrays` holds after the launch."""
        result = self.simulate(body, arrays, *flags, **options)
        if "needs libdevice" in result.stderr:
            self.skipTest("needs libdevice")
        self.assertEqual(result.returncode, 0, result.stderr)
        return np.load(self.folder / f"{list(arrays)[-1]}.out.npy")

    def place_of(self, words):
        """As in "kernel.mlir:7:", for the first line of the last kernel that has `words`."""
        text = self.source.read_text()
        line = text[: text.index(words)].count("\n") + 1
        return f"{self.source.name}:{line}:"
