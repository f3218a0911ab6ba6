"""The steps that turn foralls on buffers into a kernel, and that change a kernel."""

import re

from payloads.kernel_writer import mapping
from payloads.program import listed

ALLOC, ALLOCA = (f'!transform.op<"memref.{name}">' for name in ("alloc", "alloca"))

WORKGROUP = "#gpu.address_space<workgroup>"
TO_STACK = "transform.apply_patterns.memref.alloc_to_alloca"


def _all(w, name, handle_type="!op"):
    """A handle to all ops of one name. Some of them may be refused, and others not."""
    w.atomic = False
    return w.match(f'ops{{["{name}"]}}', handle_type)


def _launch(w):
    return w.match('ops{["gpu.launch"]}')


def map_forall_to_blocks(w):
    target = _launch(w) if "gpu.launch" in w.payload else f"{w.function()} generate_gpu_launch"
    text = f"gpu.map_forall_to_blocks {target}"
    if w.chance(0.3):
        sizes = w.rng.choice([[4, 4, 4], [4, 4, 2], [5, 3, 3], [17, 1, 1]])
        text += " " + w.setting("grid_dims", w.integers(sizes))
    w.apply(text)
    return w.finish()


def map_nested_forall_to_threads(w):
    text = f"gpu.map_nested_forall_to_threads {_launch(w)}"
    if w.chance(0.25):
        sizes = w.rng.choice(
            [[64, 4, 4], [64, 2, 2], [32, 4, 3], [64, 1, 1], [8, 8, 4], [9, 5, 3], [256, 2, 1]]
        )
        text += " " + w.setting("block_dims", w.integers(sizes))
    if w.chance(0.7):
        text += f" sync_after_distribute = {str(w.chance(0.2)).lower()}"
    # Upstream's op needs its block_dims.
    w.apply(text if "block_dims" in text else f"graft.{text}")
    return w.finish()


def alloca_to_global(w):
    """Takes the workgroup buffers, and now and then those that should stay with their threads."""
    w.emit(f"apply_patterns to {w.function()} {{ {TO_STACK} }} : !op", 0)
    w.atomic = False
    kinds = set(re.findall(r"memref\.alloca?\(\).* : (memref<.*>)", w.payload))
    for kind in sorted(kinds):
        if kind.endswith((f"{WORKGROUP}>", ", 3>")) or w.errs():
            condition = f'ops{{["memref.alloca"]}} filter_result_type = {kind}'
            target = w.match(condition, ALLOCA)
            w.apply(f"memref.alloca_to_global {target}", results=2, target_type=ALLOCA)
    return w.finish()


def multibuffer(w):
    factor = w.setting("factor", w.integer(w.rng.randint(2, 3)))
    w.apply(f"memref.multibuffer {_all(w, 'memref.alloc', ALLOC)}", [factor], target_type=ALLOC)
    return w.finish()


def insert_barrier(w):
    """At one op of a random kind, wherever that lies."""
    names = [n for n in ("memref.store", "memref.load", "scf.for", "linalg.copy") if n in w.payload]
    name = w.rng.choice(names or ["linalg.matmul"])
    count = max(len(re.findall(rf"\b{name} ", w.payload)), 1)
    every = w.match(f'ops{{["{name}"]}}')
    parts = w.emit(f"split_handle {every} : (!op) -> ({listed(['!op'] * count)})", count)
    w.apply(f"graft.gpu.insert_barrier {w.rng.choice(['before', 'after'])} {w.rng.choice(parts)}")
    return w.finish()


def clean(w):
    """Lets transfers of one place have the same operands."""
    w.emit(f"apply_cse to {w.function()} : !op", 0)
    return w.finish()


def hoist_transfers(w):
    w.write(
        f"graft.gpu.hoist_transfers {w.function()}{' repeat_barriers' * w.chance(0.7)}",
        [],
        "!op",
        0,
    )
    return w.finish()


def stage_reads(w):
    w.write(f"graft.gpu.stage_reads {w.target(tag='sums')}", [], "!op", 0)
    return w.finish()


def _tile(w, target, keyword, sizes, worker):
    ids = mapping(w.rng, worker, 2)
    w.apply(f"structured.tile_using_forall {target} {keyword} {sizes} (mapping = {ids})", results=2)
    return w.finish()


def tile_to_blocks(w):
    return _tile(w, w.target(), "tile_sizes", [w.rng.choice([4, 6, 8]) for _ in "mn"], "block")


def tile_to_threads(w):
    return _tile(w, w.target(), "num_threads", [w.rng.randint(1, 4) for _ in "mn"], "thread")


def tile_copies_to_threads(w):
    counts = [w.rng.randint(1, 4) for _ in "mn"]
    return _tile(w, _all(w, "linalg.copy"), "num_threads", counts, "thread")


def tile_reduction(w):
    sizes = [0, 0, w.rng.choice([2, 4, 5])]
    w.apply(f"structured.tile_using_for {w.target()} tile_sizes {sizes}", results=2)
    return w.finish()


def promote(w):
    operands = sorted(w.rng.sample(range(3), w.rng.randint(1, 3)))
    attributes = w.rng.choice(
        [["mapping = [#gpu.memory_space<workgroup>]"]] * 3
        + [["mapping = [#gpu.memory_space<private>]"], ["use_alloca"]]
        + [["use_alloca", "alignment = 16", f"memory_space = {space}"] for space in (3, WORKGROUP)]
    )
    attributes = [*attributes, f"operands_to_promote = {operands}"]
    attributes += w.flags("use_full_tiles_by_default", probability=0.15)
    w.apply(f"structured.promote {w.target()}", attributes, typed_params=True)
    return w.finish()
