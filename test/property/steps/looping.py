"""Steps on loops and on their scratch buffers."""

FOR = '!transform.op<"scf.for">'


def _loop(w):
    """The focus if it is an scf.for; peeling can leave another op, or none, in its place."""
    return w.match(f'ops{{["scf.for"]}} attributes {{{w.focus.tag}}}', FOR)


def peel(w):
    flags = [f"{flag} = true" for flag in w.flags("peel_front", "fail_if_already_divisible")]
    loops = w.apply(f"loop.peel {_loop(w)}", flags, results=2, target_type=FOR)
    return w.finish(w.rng.choice(loops))


def pipeline(w):
    attributes = [
        f"iteration_interval = {w.integer(w.rng.choice([1, 1, 2, 3]))}",
        f"read_latency = {w.integer(w.rng.choice([1, 1, 2, 2, 3, 5]), bad=(0, -1, 2**40))}",
    ]
    return w.finish(*w.apply(f"loop.pipeline {_loop(w)}", attributes, target_type=FOR))


def unroll(w):
    factor = w.integer(w.rng.choice([1, 2, 2, 3, 4, 5, 13]), bad=(0, -2, 300, 2**40))
    w.emit(f"loop.unroll {w.target()} {w.attributes([f'factor = {factor}'])} : !op", 0)
    # The loop for the remainder carries the same tag.
    return w.finish(count=2 * w.focus.count)


def multibuffer(w):
    alloc = '!transform.op<"memref.alloc">'
    attributes = [f"factor = {w.integer(w.rng.choice([1, 2, 2, 3, 5]), bad=(0, -2, 300))}"]
    if w.focus.overwritten:
        attributes += w.flags("skip_analysis", probability=0.4)
    text = f"memref.multibuffer {w.target(alloc)}"
    return w.finish(*w.apply(text, attributes, target_type=alloc))


def alloca_to_global(w):
    alloca = '!transform.op<"memref.alloca">'
    w.apply(f"memref.alloca_to_global {w.target(alloca)}", results=2, target_type=alloca)
    return w.finish()
