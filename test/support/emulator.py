"""Runs the LLVM IR that the cuda config emits on the CPU, as its launch description says.

Every buffer ends at a page that cannot be touched, so an access past its end is a crash.
"""

import base64
import ctypes
import json
import math
import mmap
import re
import struct
from pathlib import Path

from harness import output_of

CODES = {"f16": "e", "f32": "f", "f64": "d", "i8": "b", "i32": "i"}
C_TYPES = {"f32": "float", "f64": "double", "i32": "int"}


class Buffer:
    def __init__(self, description, values=None):
        count = math.prod(description["shape"] or [])
        self.layout = f"<{count}{CODES[description['element_type']]}"
        size = struct.calcsize(self.layout)
        end = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
        self.memory = mmap.mmap(-1, end + mmap.PAGESIZE)
        self.memory.write(b"\xff" * end)
        self.start, self.end = (end - size) // 16 * 16, end
        base = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(base + end), mmap.PAGESIZE, 0) == 0
        self.address = base + self.start
        if "base64" in description:
            values = struct.unpack(self.layout, base64.b64decode(description["base64"]))
        if values is not None:
            struct.pack_into(self.layout, self.memory, self.start, *values)

    def values(self):
        margins = self.memory[: self.start]
        margins += self.memory[self.start + struct.calcsize(self.layout) : self.end]
        assert set(margins) <= {0xFF}, "a kernel wrote outside its buffer"
        return list(struct.unpack_from(self.layout, self.memory, self.start))


def for_this_cpu(text):
    text = re.sub(r"^target .*$|\bptx_kernel\b| addrspace\(\d\)", "", text, flags=re.M)
    text = re.sub(r"addrspacecast (\(?)ptr", r"bitcast \1ptr", text)
    text = re.sub(r'"target-(cpu|features)"="[^"]*"', "", text)
    text = re.sub(r"@llvm\.nvvm\.barrier[\w.]*", "@emulateBarrier", text).replace(" immarg", "")
    return re.sub(
        r"@llvm\.nvvm\.read\.ptx\.sreg\.(\w+)\.(\w)",
        lambda match: f"@emulate{match[1].title()}{match[2]}",
        text,
    )


def wrapper(kernel):
    """C for `void run_NAME(void)`, which calls the kernel on what `slots` points to."""
    types = [C_TYPES[a["element_type"]] if a["shape"] is None else "" for a in kernel["arguments"]]
    words = [f"*({t} *)slots[{i}]" if t else f"slots[{i}]" for i, t in enumerate(types)]
    name = kernel["name"]
    return (
        f"void {name}({', '.join(t or 'void *' for t in types)});\n"
        f"void run_{name}(void) {{ {name}({', '.join(words)}); }}\n"
    )


class Program:
    def __init__(self, path):
        self.description = json.loads(path.with_suffix(".json").read_text())
        path.with_suffix(".cpu.ll").write_text(for_this_cpu(path.read_text()))
        wrappers = "void *slots[64];\n" + "".join(map(wrapper, self.description["kernels"]))
        library = path.with_suffix(".so")
        output_of(
            *("clang", "-O0", "-w", "-shared", "-fPIC", path.with_suffix(".cpu.ll")),
            *(Path(__file__).with_suffix(".c"), "-xc", "-", "-lm", "-o", library),
            stdin=wrappers,
        )
        self.library = ctypes.CDLL(str(library))

    def run(self, inputs, falling):
        """The results of the first function, which must leave its inputs as they are."""
        function = self.description["functions"][0]
        buffers = {
            "argument": list(map(Buffer, function["arguments"], inputs)),
            "result": list(map(Buffer, function["results"])),
            "temporary": list(map(Buffer, function["temporaries"])),
            "constant": list(map(Buffer, function["constants"])),
        }
        slots = (ctypes.c_void_p * 64).in_dll(self.library, "slots")
        for kernel in self.description["kernels"]:
            for slot, argument in enumerate(kernel["arguments"]):
                slots[slot] = buffers[argument["kind"]][argument["index"]].address
            sizes = [(ctypes.c_int * 3)(*kernel[key]) for key in ("grid", "block")]
            entry = self.library[f"run_{kernel['name']}"]
            assert self.library.launch(entry, *sizes, falling) == 0, "threads missed a barrier"
        assert [buffer.values() for buffer in buffers["argument"]] == inputs
        return [buffer.values() for buffer in buffers["result"]]
