"""One schedule on three shapes of payload, and chains of ops for the configs."""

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


def layers(length, widths):
    """A matmul, a bias and a ReLU in five ops, again and again, each with its own weights."""
    arguments, body = [f"%h0: tensor<64x{widths(0)}xf32>"], "%zero = arith.constant 0.0 : f32\n"
    for i in range(length // 5):
        source, result = (f"tensor<64x{widths(j)}xf32>" for j in (i, i + 1))
        weights, bias = f"tensor<{widths(i)}x{widths(i + 1)}xf32>", f"tensor<{widths(i + 1)}xf32>"
        arguments += [f"%w{i}: {weights}", f"%b{i}: {bias}"]
        into = f"outs(%e{i} : {result})"
        body += f"""%e{i} = tensor.empty() : {result}
%z{i} = linalg.fill ins(%zero : f32) {into} -> {result}
%p{i} = linalg.matmul ins(%h{i}, %w{i} : {source}, {weights}) outs(%z{i} : {result}) -> {result}
%c{i} = linalg.broadcast ins(%b{i} : {bias}) {into} dimensions = [0]
%s{i} = linalg.add ins(%p{i}, %c{i} : {result}, {result}) {into} -> {result}
%h{i + 1} = linalg.max ins(%s{i}, %z{i} : {result}, {result}) {into} -> {result}
"""
    return (
        f"func.func @f({', '.join(arguments)}) -> {result} {{\n"
        f"{body}return %h{length // 5} : {result}\n}}\n"
    )


def elementwise(length):
    """Each op reads the two before it."""
    body = "".join(
        f"%x{i + 2} = linalg.{('add', 'mul', 'max', 'sub')[i * i // 7 % 4]} "
        f"ins(%x{i + 1}, %x{i} : {TENSOR}, {TENSOR}) outs(%e : {TENSOR}) -> {TENSOR}\n"
        for i in range(length)
    )
    return (
        f"func.func @f(%x0: {TENSOR}, %x1: {TENSOR}) -> {TENSOR} {{\n"
        f"%e = tensor.empty() : {TENSOR}\n{body}return %x{length + 1} : {TENSOR}\n}}\n"
    )


CHAINS = {
    "equal layers": lambda length: layers(length, lambda _: 64),
    # Short and long chains draw from the same widths, since a wider layer has more code.
    "layers that all differ": lambda length: layers(length, lambda i: 64 + 4 * (i * 81 % 211)),
    "elementwise": elementwise,
}


def mlp(element):
    """Three layers of 1,024 units with a ReLU, on a batch of 256."""
    rows, weights = f"tensor<256x1024x{element}>", f"tensor<1024x1024x{element}>"
    layers = "".join(
        f"""
  %product{i} = linalg.matmul ins(%x{i}, %w : {rows}, {weights}) outs(%zeros : {rows}) -> {rows}
  %x{i + 1} = arith.maximumf %product{i}, %zeros : {rows}"""
        for i in range(3)
    )
    return f"""func.func @mlp(%x0: {rows}, %w: {weights}) -> {rows} {{
  %zeros = arith.constant dense<0.0> : {rows}{layers}
  return %x3 : {rows}
}}"""
