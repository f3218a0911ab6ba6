"""Steps that hoist, erase and enlarge buffers, and that share a copy among threads."""


def buffer_loop_hoisting(w):
    target = w.function() if w.chance(0.7) else w.target()
    w.write(f"bufferization.buffer_loop_hoisting {target}", [], "OPERANDS", results=0)
    return w.finish()


def erase_dead_alloc_and_stores(w):
    w.write(f"memref.erase_dead_alloc_and_stores {w.function()}", [], "(OPERANDS) -> ()", results=0)
    return w.finish()


def _make_loop_independent(w, dialect, names):
    w.atomic = False
    target = w.match(f"ops{{[{names}]}}", within=w.function())
    count = w.setting("num_loops", w.integer(w.rng.randint(1, 2)))
    w.apply(f"{dialect}.make_loop_independent {target}", [count])
    return w.finish()


def make_alloca_loop_independent(w):
    return _make_loop_independent(w, "memref", '"memref.alloca"')


def make_tensor_loop_independent(w):
    return _make_loop_independent(w, "tensor", '"tensor.pad", "tensor.empty"')


def map_copy_to_threads(w):
    text = f"structured.gpu.map_copy_to_threads {w.target()}"
    threads = w.setting("total_num_threads", w.integer(w.rng.choice([4, 8, 12, 32])))
    bits = w.setting("desired_bit_alignment", w.integer(w.rng.choice([8, 32, 128])))
    w.apply(f"{text} {threads} {bits}", results=2)
    return w.finish()
