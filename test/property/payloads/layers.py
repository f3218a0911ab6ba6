"""Contractions with epilogues, and sizes of tiles, for the shipped `cuda` config."""

from payloads.program import listed, literal

EXTENTS = (1, 2, 3, 4, 7, 8, 16, 17, 24, 33, 40, 72)
FLOAT_OPS = ("addf", "subf", "mulf", "maximumf", "minimumf")
INTEGER_OPS = ("addi", "subi", "muli", "maxsi", "xori")
# The elements of the inputs and of the sum, and the cast between them.
ELEMENTS = [("f32", "f32", "")] * 3 + [("i32", "i32", "")] * 2
ELEMENTS += [("i8", "i32", "extsi"), ("f64", "f64", "")]
ELEMENTS += [("f16", "f32", "extf")] * 3 + [("bf16", "f32", "extf")]


class Layer:
    """A tensor is its name, its loops in the order of its dimensions, and its element."""

    def __init__(self, rng, extents):
        self.rng, self.extents = rng, extents
        self.arguments, self.lines = [], []

    def type(self, loops, element):
        return f"tensor<{''.join(f'{self.extents[loop]}x' for loop in loops)}{element}>"

    def shuffled(self, loops, probability):
        return self.rng.sample(loops, len(loops)) if self.rng.random() < probability else loops

    def argument(self, loops, element):
        name = f"%arg{len(self.arguments)}"
        self.arguments.append(f"{name}: {self.type(loops, element)}")
        return name, loops, element

    def define(self, text, loops, element):
        self.lines.append(f"%t{len(self.lines)} = {text}")
        return f"%t{len(self.lines) - 1}", loops, element

    def empty(self, loops, element):
        return self.define(f"tensor.empty() : {self.type(loops, element)}", loops, element)

    def filled(self, loops, element):
        number, kind = literal(self.rng.choice([0, 0, 3]), element), self.type(loops, element)
        value = self.define(f"arith.constant {number} : {element}", [], element)[0]
        empty = self.empty(loops, element)[0]
        text = f"linalg.fill ins({value} : {element}) outs({empty} : {kind}) -> {kind}"
        return self.define(text, loops, element)

    def generic(self, loops, inputs, init, body):
        """In `body` the elements are %x0, %x1 and so on, and %y is the result."""

        def typed(tensors):
            return f"{listed(t[0] for t in tensors)} : {listed(self.type(*t[1:]) for t in tensors)}"

        operands = [*inputs, init]
        maps = (f"affine_map<({listed(loops)}) -> ({listed(t[1])})>" for t in operands)
        kinds = ('"parallel"' if loop in init[1] else '"reduction"' for loop in loops)
        text = f"""linalg.generic {{indexing_maps = [{listed(maps)}],
  iterator_types = [{listed(kinds)}]}} ins({typed(inputs)}) outs({typed([init])}) {{
^bb0({listed(f"%x{n}: {t[2]}" for n, t in enumerate(operands))}):
{body}
linalg.yield %y : {init[2]}
}} -> {self.type(*init[1:])}"""
        return self.define(text, *init[1:])


def _contraction(layer, batch, rows, columns, summed):
    narrow, wide, cast = layer.rng.choice(ELEMENTS)
    inputs = [
        layer.argument(layer.shuffled(batch + loops, 0.4), narrow)
        for loops in (rows + summed, summed + columns)
    ]
    kept = layer.shuffled(batch + rows + columns, 0.2)
    init = (layer.filled if layer.rng.random() < 0.7 else layer.argument)(kept, wide)
    lines = [f"%w{n} = arith.{cast} %x{n} : {narrow} to {wide}" for n in (0, 1) if cast]
    factors, suffix = "%w0, %w1" if cast else "%x0, %x1", wide[0]
    lines += [f"%p = arith.mul{suffix} {factors} : {wide}"]
    lines += [f"%y = arith.add{suffix} %x2, %p : {wide}"]
    return layer.generic(layer.shuffled(kept + summed, 0.3), inputs, init, "\n".join(lines))


def _epilogue(layer, tensor):
    """An elementwise op that may broadcast, transpose, or read its position."""
    rng, (_, loops, element) = layer.rng, tensor
    op = rng.choice(INTEGER_OPS if element[0] == "i" else FLOAT_OPS)
    inputs, body = [tensor], ""
    if rng.random() < 0.8:
        some = [loop for loop in loops if rng.random() < 0.6]
        inputs.append(layer.argument(layer.shuffled(some, 0.2), element))
        other = "%x1"
    else:
        other = "%f" if element[0] == "f" else "%n"
        body = f"%i = linalg.index {rng.randrange(len(loops))} : index\n"
        body += "%n = arith.index_cast %i : index to i32\n"
        body += f"%f = arith.sitofp %n : i32 to {element}\n" * (other == "%f")
    body += f"%y = arith.{op} %x0, {other} : {element}"
    return layer.generic(loops, inputs, layer.empty(layer.shuffled(loops, 0.2), element), body)


def contraction_with_epilogue(rng):
    batch = ["b"] * (rng.random() < 0.25)
    rows, columns = rng.choice(
        [(["m"], ["n"])] * 6 + [(["m"], []), ([], ["n"]), (["l", "m"], ["n"])]
    )
    summed = ["j"] * (rng.random() < 0.15) + ["k"]
    extents = {loop: rng.choice(EXTENTS) for loop in "mnk"}
    layer = Layer(rng, extents | {loop: rng.randint(1, 3) for loop in "bjl"})
    result = _contraction(layer, batch, rows, columns, summed)
    for _ in range(rng.choice([0, 1, 1, 2])):
        result = _epilogue(layer, result)
    kind = layer.type(*result[1:])
    head = f"func.func @f({listed(layer.arguments)}) -> {kind} {{"
    return "\n".join([head, *layer.lines, f"return {result[0]} : {kind}", "}", ""])


def tile_params(rng):
    """Small tiles, which compile quickly and leave several blocks and partial ones."""
    params = {"tile_k": rng.choice([1, 2, 3, 4, 8, 16])}
    for axis in "mn":
        params[f"thread_{axis}"] = rng.choice([1, 2, 2, 3, 4])
        params[f"tile_{axis}"] = params[f"thread_{axis}"] * rng.choice([1, 2, 3, 4, 8])
        params[f"mma_warp_{axis}"] = rng.choice([16, 32])
        params[f"mma_tile_{axis}"] = params[f"mma_warp_{axis}"] * rng.choice([1, 2, 4])
    params |= {"mma_tile_k": rng.choice([16, 32, 64]), "mma_stages": rng.randint(2, 4)}
    if rng.random() < 0.25:
        params = {}
    params["vector_bytes"] = rng.choice([4, 8, 16, 16, 16])
    return [f"--set={name}={value}" for name, value in params.items()]
