"""One schedule on three shapes of payload, and chains of ops and models for the configs."""

import json
import random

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


def insertions(count):
    """Writes the rows of a matrix one at a time."""
    whole, row = f"tensor<{count}x64xf32>", "tensor<1x64xf32>"
    body = "".join(
        f"%x{i + 1} = tensor.insert_slice %row into %x{i}[{i}, 0] [1, 64] [1, 1]"
        f" : {row} into {whole}\n"
        for i in range(count)
    )
    return (
        f"func.func @f(%x0: {whole}, %row: {row}) -> {whole} {{\n"
        f"{body}return %x{count} : {whole}\n}}\n"
    )


def encoder(count, tokens=128, width=256, heads=4):
    """Layers of a transformer, each with attention, two norms, a GELU and weights of its own."""
    arguments, lines, shapes = [], ["%zero = arith.constant 0.0 : f32"], {}

    def tensor(shape):
        return f"tensor<{'x'.join(map(str, shape))}xf32>"

    def typed(*values):
        return f"{', '.join(values)} : {', '.join(tensor(shapes[value]) for value in values)}"

    def define(shape, text=None):
        name = f"%v{len(shapes)}"
        shapes[name] = shape
        if text:
            lines.append(f"{name} = {text}".replace("@", tensor(shape)))
        else:
            arguments.append(f"{name}: {tensor(shape)}")
        return name

    def into(op, shape, inputs, tail="-> @", is_sum=False):
        out = define(shape, "tensor.empty() : @")
        if is_sum:
            out = define(shape, f"linalg.fill ins(%zero : f32) outs({out} : @) -> @")
        return define(shape, f"linalg.{op} ins({typed(*inputs)}) outs({out} : @) {tail}")

    def each(op, *inputs):
        shape = shapes[inputs[0]]
        names = [
            x if isinstance(x, str) else define(shape, f"arith.constant dense<{x:.8f}> : @")
            for x in inputs
        ]
        return define(shape, f"{op} {', '.join(names)} : @")

    def along(op, x, vector, axis):
        return each(op, x, into("broadcast", shapes[x], [vector], f"dimensions = [{axis}]"))

    def linear(x, columns):
        weights = define((shapes[x][1], columns))
        product = into("matmul", (tokens, columns), [x, weights], is_sum=True)
        return along("arith.addf", product, define((columns,)), 0)

    def mean(x):
        total = into("reduce {arith.addf}", (tokens,), [x], "dimensions = [1]", is_sum=True)
        return each("arith.mulf", total, 1 / width)

    def norm(x):
        x = along("arith.subf", x, mean(x), 1)
        scale = each("math.rsqrt", each("arith.addf", mean(each("arith.mulf", x, x)), 1e-5))
        x = along("arith.mulf", along("arith.mulf", x, scale, 1), define((width,)), 0)
        return along("arith.addf", x, define((width,)), 0)

    def transpose(x, *order):
        shape = tuple(shapes[x][axis] for axis in order)
        return into("transpose", shape, [x], f"permutation = {list(order)}")

    def project(x, *order):
        shape, flat = (tokens, heads, width // heads), linear(x, width)
        sizes = f"[[0], [1, 2]] output_shape {list(shape)} : {tensor(shapes[flat])} into @"
        return transpose(define(shape, f"tensor.expand_shape {flat} {sizes}"), *order)

    def attend(x):
        queries, keys, values = project(x, 1, 0, 2), project(x, 1, 2, 0), project(x, 1, 0, 2)
        scores = into("batch_matmul", (heads, tokens, tokens), [queries, keys], is_sum=True)
        scores = each("arith.mulf", scores, (width // heads) ** -0.5)
        chances = into("softmax dimension(2)", shapes[scores], [scores])
        mixed = into("batch_matmul", shapes[values], [chances, values], is_sum=True)
        mixed = transpose(mixed, 1, 0, 2)
        joined = f"tensor.collapse_shape {mixed} [[0], [1, 2]] : {tensor(shapes[mixed])} into @"
        return linear(define((tokens, width), joined), width)

    x = define((tokens, width))
    for _ in range(count):
        x = norm(each("arith.addf", attend(x), x))
        hidden = linear(x, 4 * width)
        gate = each("arith.addf", each("math.erf", each("arith.mulf", hidden, 0.5**0.5)), 1.0)
        hidden = each("arith.mulf", each("arith.mulf", hidden, 0.5), gate)
        x = norm(each("arith.addf", linear(hidden, width), x))
    body = "\n".join([*lines, f"return {typed(x)}"])
    return f"func.func @f({', '.join(arguments)}) -> {tensor(shapes[x])} {{\n{body}\n}}\n"


def write_convolutions(folder, layers):
    """Layers of 4 MiB. Gives the paths of the payload with its weights, without, and of those."""
    size, names = 4 << 20, [f"w{i}" for i in range(layers)]
    text = "!x = tensor<1x1024x7x7xf32>\n!w = tensor<1024x1024x1x1xf32>\n"
    text += "func.func @f(%x0: !x) -> !x {\n%zeros = arith.constant dense<0.0> : !x\n"
    for i in range(layers):
        text += f"""%w{i} = arith.constant dense_resource<w{i}> : !w
        %x{i + 1} = linalg.conv_2d_nchw_fchw ins(%x{i}, %w{i} : !x, !w) outs(%zeros : !x) -> !x\n"""
    text += f"return %x{layers} : !x\n}}\n"
    entry = {"dtype": "F32", "shape": [1024, 1024, 1, 1]}
    header = {n: entry | {"data_offsets": [i * size, (i + 1) * size]} for i, n in enumerate(names)}
    header = json.dumps(header).encode().ljust(256 * layers)

    paths = [folder / name for name in ("whole.mlir", "bare.mlir", "in.safetensors")]
    paths[1].write_text(text)
    # A child's peak memory starts from its parent's, so this holds one layer at a time.
    with paths[0].open("w") as whole, paths[2].open("wb") as weights:
        whole.write(text + "{-# dialect_resources: {builtin: {\n")
        weights.write(len(header).to_bytes(8, "little") + header)
        for i, name in enumerate(names):
            data = random.Random(i).randbytes(size)
            whole.write(f'{"," if i else ""}{name}: "0x04000000{data.hex()}"\n')
            weights.write(data)
        whole.write("}} #-}\n")
    return paths
