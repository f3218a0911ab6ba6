"""Steps that move transfers, broadcasts and pads out of loops."""

import re

from steps.writer import OP


def hoist_redundant_vector_transfers(w):
    text = f"structured.hoist_redundant_vector_transfers {w.function()}"
    w.apply(text, w.flags("verify_non_zero_trip"))
    return w.finish()


def hoist_redundant_vector_broadcasts(w):
    w.apply(f"structured.hoist_redundant_vector_broadcasts {w.function()}")
    return w.finish()


def _pads(w):
    """A handle to the pads, and the clause that transposes them."""
    w.atomic &= w.payload.count("tensor.pad") < 2
    pads = w.match('ops{["tensor.pad"]}', within=w.function())
    first = re.search(r"tensor\.pad .* high\[(.*)\]", w.payload)
    if not first or not w.flags("transpose", probability=0.3):
        return pads, ""
    return pads, f", transpose by {w.permutation(first[1].count(',') + 1)}"


def hoist_pad(w):
    pads, transpose = _pads(w)
    w.apply(f"structured.hoist_pad {pads} by {w.integer(w.rng.randint(1, 3))} loops{transpose}")
    return w.finish()


def build_packing_loop_nest(w):
    pads, transpose = _pads(w)
    loop = w.use(w.tagged(w.focus.loop or w.focus.tag), OP)
    w.apply(f"structured.hoist_pad.build_packing_loop_nest {pads} above {loop}{transpose}")
    return w.finish()
