"""The steps that make a kernel's copies asynchronous, and run them ahead."""


def create_async_groups(w):
    w.apply(f"nvgpu.create_async_groups {w.function()}", w.flags("bypass_l1"))
    return w.finish()


def pipeline_shared_memory_copies(w):
    loop = w.match('ops{["scf.for"]}')
    attributes = [w.setting("depth", w.integer(w.rng.randint(1, 3))), *w.flags("peel_epilogue")]
    w.apply(f"nvgpu.pipeline_shared_memory_copies failures(propagate) {loop}", attributes)
    return w.finish()
