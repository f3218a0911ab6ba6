"""Steps that choose where a value is computed: in which tensor, buffer or loop."""

import re

from payloads.program import listed
from steps.rewriting import padding_value
from steps.writer import OP, PARAM

VALUE = "!transform.any_value"


def _all(w, *names):
    """A handle to each op of @f that has one of `names`."""
    w.atomic = False
    quoted = listed(f'"{name}"' for name in names)
    return w.match(f"ops{{[{quoted}]}}", within=w.function())


def fuse_consumer(w):
    consumers, loop = w.target(tag="consumer"), w.use(w.tagged(w.focus.loop or w.focus.tag), OP)
    w.apply(f"graft.structured.fuse_consumer {consumers} into {loop}", results=2)
    return w.finish()


def pad_tiling_interface(w):
    target, is_multiple = w.target(), w.chance(0.6)
    choices = [[0, 1, 2, 3, 4] if is_multiple else [0, n, n + 1, n + 3, 2] for n in w.focus.bounds]
    sizes = w.integers(w.rng.choice(some) for some in choices)
    text = f"structured.pad_tiling_interface {target} to"
    text += f" padding_sizes {w.numbers(sizes)}" * bool(sizes) + " pad_to_multiple_of" * is_multiple
    values = listed(padding_value(w, element) for element in w.focus.elements)
    padded, _ = w.apply(text, [f"padding_values = [{values}]" * w.chance(0.5)], results=2)
    return w.finish(padded, bounds=(max([9, *w.focus.bounds]) + 3,) * w.rank)


def continuous_tile_sizes(w):
    """Computes the sizes, and splits the op as they say."""
    target, kind = w.target(), w.rng.choice([OP, PARAM])
    loop, size = w.integer(w.rng.randrange(max(w.rank, 1))), w.integer(w.rng.randint(1, 7))
    attributes = [w.setting("dimension", loop), w.setting("target_size", size)]
    text = f"structured.continuous_tile_sizes {target}"
    _, chunks = w.write(text, attributes, f"(!op) -> {kind}", 2, typed_params=True)
    w.atomic &= kind == PARAM
    text = f"structured.split {target} after {w.use(chunks, kind)}"
    return w.finish(*w.write(text, [f"dimension = {loop}", "multiway"], "OPERANDS"))


def bufferize_to_allocation(w):
    target = _all(w, "tensor.pad", "vector.mask", "scf.forall") if w.chance(0.25) else w.target()
    attributes = w.flags("bufferize_destination_only", probability=0.35)
    # The oracle runs a copy between tensors as a cast, through which the buffer would escape.
    if not re.search(r"= \S+materialize_in_destination", w.payload):
        attributes += w.flags("emit_dealloc", 'alloc_op = "memref.alloca"', probability=0.35)
    if w.flags("copy", probability=0.4):
        attributes.append(f'memcpy_op = "{w.rng.choice(["memref.copy", "linalg.copy"])}"')
    if w.flags("space"):
        attributes.append(f"memory_space = {w.integer(0, bad=('1.5', '[1]'))}")
    _, new = w.write(f"structured.bufferize_to_allocation {target}", attributes, OP, results=2)
    w.emit(f"verify {new} : !op", 0)
    return w.finish()


def promote_tensor(w):
    number = w.rng.randrange(max(len(w.focus.elements), 1))
    [value] = w.emit(f"get_operand {w.target()}[{number}] : (!op) -> {VALUE}")
    space = f"to {w.integer(0, bad=('1.5', '[1]'))}" * w.chance(0.5)
    w.write(f"structured.promote_tensor {space} {value}", [], VALUE)
    return w.finish()


def rewrite_in_destination_passing_style(w):
    target = _all(w, "tensor.pad") if w.focus.kinds else w.target()
    w.apply(f"structured.rewrite_in_destination_passing_style {target}")
    return w.finish()


def eliminate_linalg_empty_tensors(w):
    w.emit(f"structured.eliminate_empty_tensors {w.function()} : {OP}", 0)
    return w.finish()


def insert_slice_to_copy(w):
    inserts = _all(w, "tensor.insert_slice", "tensor.parallel_insert_slice")
    w.apply(f"structured.insert_slice_to_copy {inserts}")
    return w.finish()


def linalg_copy_to_memref(w):
    w.apply(f"structured.linalg_copy_to_memref {_all(w, 'linalg.copy')}")
    return w.finish()
