"""Steps on nests of loops, on parallel loops, and on what a loop does not change."""

import re


def _in_place(w, text):
    w.write(text, [], "OPERANDS", results=0)
    return w.finish()


def coalesce(w):
    return w.finish(*w.apply(f"loop.coalesce {w.target()}"))


def unroll_and_jam(w):
    text = f"loop.unroll_and_jam {w.target()}"
    factor = w.integer(w.rng.choice([1, 2, 2, 2, 3, 4]), bad=(0, -2, 2**40))
    w.write(text, [w.setting("factor", factor)], "OPERANDS", results=0, typed_params=True)
    return w.finish()


def fuse_sibling(w):
    target, source = w.target(), w.use(w.tagged("sibling"), "!op")
    return w.finish(*w.apply(f"loop.fuse_sibling {target} into {source}"))


def forall_to_for(w):
    counters = re.search(r"scf\.forall \((.*?)\)", w.payload)
    rank = w.integer(counters[1].count("%") if counters else 1, bad=(0, 3))
    return w.finish(*w.apply(f"loop.forall_to_for {w.target()}", results=rank)[:1])


def forall_to_parallel(w):
    return w.finish(*w.apply(f"loop.forall_to_parallel {w.target()}"))


def parallel_for_to_nested_fors(w):
    return w.finish(*w.apply(f"loop.parallel_for_to_nested_fors {w.target()}"))


def outline(w):
    name = w.rng.choice(["f", "main", "part"])
    w.apply(f"loop.outline {w.target()}", [f'func_name = "{name}"'], results=2)
    return w.finish()


def promote_if_one_iteration(w):
    return _in_place(w, f"loop.promote_if_one_iteration {w.target()}")


def hoist_loop_invariant_subsets(w):
    return _in_place(w, f"loop.hoist_loop_invariant_subsets {w.target()}")


def apply_licm(w):
    return _in_place(w, f"apply_licm to {w.target()}")


def take_assumed_branch(w):
    branch = " take_else_branch" * (w.focus.tag == "skipped")
    w.apply(f"scf.take_assumed_branch {w.target()}{branch}", results=0)
    return w.finish()


def get_consumers_of_result(w):
    w.apply(f"get_consumers_of_result {w.target()}[{w.integer(0)}]")
    return w.finish()


def get_producer_of_operand(w):
    w.apply(f"get_producer_of_operand {w.target()}[{w.integer(w.rng.randint(0, 2))}]")
    return w.finish()
