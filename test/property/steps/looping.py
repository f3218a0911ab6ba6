"""Steps on loops and on their scratch buffers."""

FOR = '!transform.op<"scf.for">'


def _loop(w):
    """The focus if it is an scf.for; an earlier step can leave another op in its place."""
    return w.target(FOR, condition='ops{["scf.for"]}')


def peel(w):
    flags = [f"{flag} = true" for flag in w.flags("peel_front", "fail_if_already_divisible")]
    loops = w.apply(f"loop.peel {_loop(w)}", flags, results=2, target_type=FOR)
    return w.finish(w.rng.choice(loops))


def pipeline(w):
    target, interval = _loop(w), w.integer(w.rng.choice([1, 1, 2, 3]))
    latency = w.integer(w.rng.choice([1, 1, 2, 2, 3, 5]), bad=(0, -1, 2**40))
    attributes = [w.setting("iteration_interval", interval), w.setting("read_latency", latency)]
    return w.finish(*w.apply(f"loop.pipeline {target}", attributes, target_type=FOR))


def unroll(w):
    text = f"loop.unroll {w.target()}"
    factor = w.integer(w.rng.choice([1, 2, 2, 3, 4, 5, 13]), bad=(0, -2, 50, 2**40))
    w.write(text, [w.setting("factor", factor)], "OPERANDS", results=0, typed_params=True)
    return w.finish()


def multibuffer(w):
    alloc = '!transform.op<"memref.alloc">'
    text = f"memref.multibuffer {w.target(alloc)}"
    attributes = [w.setting("factor", w.integer(w.rng.choice([1, 2, 2, 3, 5]), bad=(0, -2, 300)))]
    if w.focus.overwritten:
        attributes += w.flags("skip_analysis", probability=0.4)
    return w.finish(*w.apply(text, attributes, target_type=alloc))


def alloca_to_global(w):
    alloca = '!transform.op<"memref.alloca">'
    w.apply(f"memref.alloca_to_global {w.target(alloca)}", results=2, target_type=alloca)
    return w.finish()
