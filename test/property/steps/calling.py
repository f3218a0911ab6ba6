"""Steps on the functions of payloads/calls.py."""

import re

VALUE = "!transform.any_value"


def _module(w):
    return w.emit(f"get_parent_op {w.function()} : (!op) -> !op")[0]


def replace_func_signature(w):
    count = re.search(r"@g\((.*?)\)", w.payload)[1].count("%")
    arguments = w.setting("args_interchange", w.permutation(count))
    results = w.setting("results_interchange", w.permutation(2))
    text = f"func.replace_func_signature @g {arguments} {results} at {_module(w)}"
    w.apply(text, w.flags("adjust_func_calls", probability=0.85), results=2)
    return w.finish()


def deduplicate_func_args(w):
    w.apply(f"func.deduplicate_func_args @g at {_module(w)}", results=2)
    return w.finish()


def cast_and_call(w):
    """Replaces a subtraction by a call that computes it, at a place that may not suit."""
    op = w.tagged("difference")
    inputs, outputs = (
        w.use(w.emit(f"get_{part} {op}[all] : (!op) -> {VALUE}")[0], VALUE)
        for part in ("operand", "result")
    )
    place = f"{w.rng.choice(['before', 'after'])} {op if w.chance(0.8) else w.target()}"
    w.apply(f"func.cast_and_call @difference({inputs}) -> {outputs} {place} {{}}")
    return w.finish()
