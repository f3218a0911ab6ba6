"""One schedule on three shapes of payload: tile, generalize, interchange, tile, unroll, mark."""

TENSOR = "tensor<64x64xf32>"
STEPS = """
%tile, %outer:3 = transform.structured.tile_using_for %matmul tile_sizes [16, 16, 16]
  : (!op) -> (!op, !op, !op, !op)
%generic = transform.structured.generalize %tile : (!op) -> !op
%swapped = transform.structured.interchange %generic iterator_interchange = [0, 2, 1] : (!op) -> !op
%small, %inner:2 = transform.structured.tile_using_for %swapped tile_sizes [4, 0, 8]
  : (!op) -> (!op, !op, !op)
transform.loop.unroll %inner#1 {factor = 2} : !op
transform.annotate %outer#0 "outermost" : !op
"""
FIND = 'transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op'
AT_ONCE = f"%matmul = {FIND}{STEPS}"
ONE_BY_ONE = f"%all = {FIND}\ntransform.foreach %all : !op {{\n^bb0(%matmul: !op):{STEPS}}}"


def function(name, length):
    body = "".join(
        f"%c{i + 1} = linalg.matmul ins(%a, %b : {TENSOR}, {TENSOR}) outs(%c{i} : {TENSOR})"
        f" -> {TENSOR}\n"
        for i in range(length)
    )
    arguments = f"%a: {TENSOR}, %b: {TENSOR}, %c0: {TENSOR}"
    return (
        f"func.func @{name}({arguments}) -> {TENSOR} {{\n{body}return %c{length} : {TENSOR}\n}}\n"
    )


def module(count, length, steps):
    functions = "".join(function(f"f{i}", length) for i in range(count // length))
    return f"""!op = !transform.any_op
{functions}module attributes {{transform.with_named_sequence}} {{
transform.named_sequence @__transform_main(%root: !op) {{
{steps}
transform.yield
}}
}}"""


SHAPES = {
    "functions of ten": lambda count: module(count, 10, AT_ONCE),
    "one function": lambda count: module(count, count, AT_ONCE),
    "a `foreach`": lambda count: module(count, 10, ONE_BY_ONE),
}
