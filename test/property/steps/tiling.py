"""Steps that tile, fuse and split."""

from itertools import zip_longest

from payloads.program import listed
from steps.writer import OP, PARAM


def _sizes(w, kinds="pr"):
    """Tile sizes for loops of `kinds`, and now and then for the others too."""
    if not w.careful and w.chance(0.1):
        kinds = "pr"
    choices = [1, 2, 2, 2, 3, 3, 4, 5, 8]
    sizes = [w.rng.choice(choices) if k in kinds and w.chance(0.7) else 0 for k in w.focus.kinds]
    wanted = [d for d, kind in enumerate(w.focus.kinds) if kind in kinds]
    if wanted and not any(sizes):
        sizes[w.rng.choice(wanted)] = 2
    return w.integers(sizes)


def _tile_bounds(w, sizes):
    pairs = zip_longest(w.focus.bounds, sizes[: w.rank], fillvalue=0)
    return tuple(min(n, size) if size > 0 and w.focus.shrinks else n for n, size in pairs)


def _mapping(w, count):
    names = w.rng.sample(["x", "y", "z"], min(count, 3))
    if w.errs():
        names = w.rng.choice([names[1:], [*names, "x"]])
    return f"mapping = [{listed(f'#gpu.thread<{name}>' for name in names)}]"


def _finish_nest(w, tiled, loops, sizes):
    loop = w.mark(w.rng.choice(loops), "loop") if loops else w.focus.loop
    return w.finish(tiled, bounds=_tile_bounds(w, sizes), loop=loop)


def _note_shared_reduction(w, tile_sizes):
    """Threads that share a reduction loop race, although they sum correctly one after another."""
    loops = zip(w.focus.kinds, w.focus.bounds, tile_sizes, strict=False)
    if w.focus.exact and all(w.focus.bounds) and any(k == "r" and 0 < s < n for k, n, s in loops):
        w.unsound = "shares a reduction loop among threads"


def tile_using_for(w):
    target, sizes = w.target(), _sizes(w)
    texts = [w.number(size) for size in sizes]
    count = sum(text != "0" for text in texts)
    if sizes and sizes[-1] and texts[-1].isdigit() and w.flags("scalable", probability=0.04):
        texts[-1] = f"[{texts[-1]}]"
    text = f"structured.tile_using_for {target} tile_sizes [{listed(texts)}]"
    if w.flags("interchange"):
        text += " " + w.setting("interchange", w.permutation(w.rank))
    tiled, *loops = w.apply(text, results=1 + count)
    return _finish_nest(w, tiled, loops, sizes)


def tile_using_forall(w):
    target, sizes = w.target(), _sizes(w, "p")
    keyword = w.rng.choice(["tile_sizes", "num_threads"])
    if sizes and w.flags("packed", probability=0.15):
        numbers = f"*({w.use(*w.param(sizes))})"
    else:
        numbers = w.numbers(sizes)
    text = f"structured.tile_using_forall {target} {keyword} {numbers}"
    if w.flags("mapping"):
        text += f" ({_mapping(w, sum(map(bool, sizes)))})"
    if keyword == "num_threads":
        pairs = zip(w.focus.bounds, sizes, strict=False)
        sizes = [-(-n // count) if count > 0 else 0 for n, count in pairs]
    _note_shared_reduction(w, sizes)
    tiled, loop = w.apply(text, results=2)
    return _finish_nest(w, tiled, [loop], sizes)


def fuse(w):
    flags = w.flags("apply_cleanup", "use_forall")
    target, sizes = w.target(), _sizes(w, "p" if "use_forall" in flags else "pr")
    texts = [w.number(size) for size in sizes]
    text = f"structured.fuse {target} tile_sizes [{listed(texts)}]"
    if w.flags("interchange"):
        text += f" interchange {w.numbers(w.permutation(w.rank))}"
    count = sum(text != "0" for text in texts)
    if "use_forall" in flags:
        count = 1
        _note_shared_reduction(w, sizes)
    tiled, *loops = w.apply(text, flags, results=1 + count)
    return _finish_nest(w, tiled, loops, sizes)


def fuse_into_containing_op(w):
    tags = list(w.focus.producers or ["early"])
    tag = tags.pop(w.rng.randrange(len(tags)) if w.errs() else 0)
    producer, loop = w.target(tag=tag), w.use(w.tagged(w.focus.loop or w.focus.tag), OP)
    _, loop = w.apply(f"structured.fuse_into_containing_op {producer} into {loop}", results=2)
    return w.finish(producers=tuple(tags), loop=w.mark(loop, "loop"))


def scalarize(w):
    [tiled] = w.apply(f"structured.scalarize {w.target()}")
    return w.finish(tiled)


def _dimension(w):
    return w.integer(w.rng.randrange(max(w.rank, 1)), bad=(-1, w.rank, 9))


def _finish_split(w, target, point, dimension, *flags):
    text = f"structured.split {target} after {point}"
    attributes = [w.setting("dimension", dimension), *flags]
    return w.finish(*w.write(text, attributes, "OPERANDS", typed_params=True))


def split(w):
    target, dimension = w.target(), _dimension(w)
    if w.flags("multiway", probability=0.15):
        chunks = w.integers(w.rng.choices([1, 2, 3], k=w.rng.randint(1, 3))) or [0]
        return _finish_split(w, target, w.use(*w.param(chunks)), dimension, "multiway")
    return _finish_split(w, target, w.number(w.integer(w.rng.randint(1, 4))), dimension)


def multitile_sizes(w):
    """Computes the sizes, and hands them to split or to tile_using_for."""
    target, dimension, kind = w.target(), _dimension(w), w.rng.choice([OP, PARAM])
    size, divisor = w.integer(w.rng.randint(1, 5)), w.integer(w.rng.choice([1, 1, 2]))
    names = "dimension", "target_size", "divisor"
    attributes = list(map(w.setting, names, (dimension, size, divisor)))
    text = f"structured.multitile_sizes {target}"
    low, high, point = w.write(text, attributes, f"(!op) -> {kind}", 3, typed_params=True)
    w.atomic &= kind == PARAM
    if w.chance(0.5):
        return _finish_split(w, target, w.use(point, kind), dimension)
    sizes = listed([0] * dimension + [w.use(w.rng.choice([low, high]), kind)])
    tiled, _ = w.apply(f"structured.tile_using_for {target} tile_sizes [{sizes}]", results=2)
    return w.finish(tiled)


def _reduction_dims(w, sizes):
    if not w.flags("reduction_dims", probability=0.4):
        return ""
    return w.setting("reduction_dims", w.integers(d for d, size in enumerate(sizes) if size))


def _finish_reduction(w, text, sizes):
    results = w.apply(text, results=2 * w.focus.inits + 2)
    partial, loop = results[w.focus.inits], results[-1]
    bounds = tuple(map(max, zip_longest(w.focus.bounds, sizes[: w.rank], fillvalue=0)))
    return w.finish(partial, bounds=bounds, loop=w.mark(loop, "loop"))


def tile_reduction_using_for(w):
    target, sizes = w.target(), _sizes(w, "r")
    text = f"structured.tile_reduction_using_for {target} {_reduction_dims(w, sizes)}"
    return _finish_reduction(w, f"{text} by {w.setting('tile_sizes', sizes)}", sizes)


def tile_reduction_using_forall(w):
    target, sizes = w.target(), _sizes(w, "r")
    text = f"structured.tile_reduction_using_forall {target} {_reduction_dims(w, sizes)} by"
    keyword = w.rng.choice(["num_threads", "num_threads", "tile_sizes"])
    text += " " + w.setting(keyword, sizes)
    if keyword == "num_threads" and w.chance(0.3):
        chunks = w.integers(size and w.rng.randint(1, 3) for size in sizes)
        text += " " + w.setting("tile_sizes", chunks)
    if w.flags("mapping"):
        text += " " + _mapping(w, sum(map(bool, sizes)))
    return _finish_reduction(w, text, sizes)


def split_reduction(w):
    target, focus = w.target(), w.focus
    extent = focus.bounds[focus.kinds.index("r")] if "r" in focus.kinds else 4
    divisors = [n for n in range(2, extent + 1) if extent % n == 0 and w.chance(0.9)]
    factor = w.integer(w.rng.choice(divisors or [2]), bad=(0, 1, -2, 3, 9))
    place = w.integer(w.rng.randint(0, focus.kinds.count("p")), bad=(-1, w.rank, 9))
    attributes = [w.setting("split_factor", factor), w.setting("insert_split_dimension", place)]
    forms = [[], [], ["inner_parallel"], ["use_scaling_algorithm"]]
    attributes += (forms[2] + forms[3] if w.errs(0.2) else w.rng.choice(forms)) + w.flags(
        "use_alloc"
    )
    _, _, partial, _ = w.apply(f"structured.split_reduction {target}", attributes, results=4)
    bounds = (max([factor, *focus.bounds]),) * (w.rank + 1)
    return w.finish(partial, kinds="p" + focus.kinds, bounds=bounds)
