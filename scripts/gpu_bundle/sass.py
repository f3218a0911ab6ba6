"""Reads what NVIDIA's tools say about a cubin."""

import re
from collections import Counter

COUNTED = ("FFMA", "HMMA", "IMMA", "HGMMA", "LDS", "LDSM", "LDG", "LDGSTS", "BAR")


def read_resources(log: str) -> dict[str, dict[str, int]]:
    """The registers and spills of each kernel, from the output of `ptxas -v`."""
    resources = {}
    for part in log.split("Compiling entry function '")[1:]:
        name = part[: part.index("'")]
        registers = re.search(r"Used (\d+) registers", part)
        spills = re.search(r"(\d+) bytes spill stores", part)
        if not registers or not spills:
            raise ValueError(f"expected registers and spills in the output of ptxas, got:\n{part}")
        resources[name] = {"registers": int(registers[1]), "spill_bytes": int(spills[1])}
    return resources


def find_inner_loops(code: str) -> list[list[str]]:
    """The opcodes of each loop that holds no other. A loop ends at a branch backwards."""
    opcodes: list[str] = []
    labels: dict[str, int] = {}
    loops: dict[int, int] = {}
    for line in code.splitlines():
        if label := re.match(r"(\.L\w+):", line):
            labels[label[1]] = len(opcodes)
        elif instruction := re.match(r"\s*/\*[0-9a-f]+\*/\s+(?:@\S+\s+)?(\w+)(.*)", line):
            opcodes.append(instruction[1])
            target = re.search(r"`\((\.L\w+)\)", instruction[2])
            if instruction[1] == "BRA" and target and target[1] in labels:
                loops[labels[target[1]]] = len(opcodes)
    # A kernel is padded with a branch to itself.
    spans = [(start, end) for start, end in loops.items() if end - start > 1]
    return [
        opcodes[start:end]
        for start, end in spans
        if not any(start < other and other_end <= end for other, other_end in spans)
    ]


def read_hottest_loops(listing: str) -> dict[str, dict[str, int]]:
    """The instruction mix of each kernel that has a loop, from the output of `nvdisasm -c`.

    Trip counts are unknown, so the hottest loop is taken to be the one with the most arithmetic.
    """
    mixes = {}
    parts = re.split(r"^\.text\.(\S+):$", listing, flags=re.MULTILINE)
    for name, code in zip(parts[1::2], parts[2::2], strict=True):
        if loops := find_inner_loops(code):
            hottest = max(
                loops, key=lambda ops: (sum("MMA" in op for op in ops), ops.count("FFMA"), len(ops))
            )
            counts = Counter(opcode if opcode in COUNTED else "other" for opcode in hottest)
            mixes[name] = {opcode: counts[opcode] for opcode in (*COUNTED, "other")}
    return mixes
