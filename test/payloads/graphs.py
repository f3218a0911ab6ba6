"""Random graphs of ops on 4x4 integers, which share operands and inits in every way."""

from random import Random

STATIC = "tensor<4x4xi32>"
PART = "tensor<2x4xi32>"
MAPS = ["(i, j)", "(i, j)", "(j, i)", "(i, 0)", "(0, j)", "(i, i)", "(3 - i, j floordiv 2)"]

# In each, {a}, {b} and {c} are earlier matrices, {o} is one or an empty one, and # makes names new.
STEPS = [
    "%v# = linalg.add ins({a}, {b} : !m, !m) outs({o} : !m) -> !m",
    "%v# = linalg.sub ins({a}, {b} : !m, !m) outs({o} : !m) -> !m",
    "%v# = arith.muli {a}, {a} : !m",
    "%v# = math.absi {a} : !m",
    "%v# = linalg.fill ins(%k : i32) outs({o} : !m) -> !m",
    "%v# = linalg.transpose ins({a} : !m) outs({o} : !m) permutation = [1, 0]",
    "%v# = linalg.matmul ins({a}, {b} : !m, !m) outs({c} : !m) -> !m",
    """%z# = linalg.fill ins(%k : i32) outs(%row : !r) -> !r
    %s# = linalg.reduce {{ arith.addi }} ins({a} : !m) outs(%z# : !r) dimensions = [{axis}]
    %v# = linalg.broadcast ins(%s# : !r) outs({o} : !m) dimensions = [{other}]""",
    """%v# = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> {map}>, affine_map<(i, j) -> {order}>]}} ins({a} : !m) outs({b} : !m) {{
    ^bb0(%x: i32, %y: i32):
      %i = linalg.index {axis} : index
      %n = arith.index_cast %i : index to i32
      %s = arith.addi %x, %n : i32
      %d = arith.subi %s, %y : i32
      linalg.yield %d : i32
    }} -> !m""",
    """%v# = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> {order}>]}} outs({o} : !m) {{
    ^bb0(%y: i32):
      %i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %x = tensor.extract {a}[%j, %i] : !m
      linalg.yield %x : i32
    }} -> !m""",
    """%w# = tensor.expand_shape {a} [[0, 1], [2]] output_shape [1, {four}, {four}] : !m into !u
    %n# = arith.addi %w#, %w# : !u
    %v# = tensor.collapse_shape %n# [[0, 1], [2]] : !u into !m""",
    """%w# = tensor.collapse_shape {a} [[0, 1]] : !m into !l
    %n# = math.absi %w# : !l
    %v# = tensor.expand_shape %n# [[0, 1]] output_shape [{four}, {four}] : !l into !m""",
    """%p# = tensor.extract_slice {a}[{axis}, 0] [2, 4] [2, 1] : !m to !p
    %v# = tensor.insert_slice %p# into {b}[{other}, 0] [2, 4] [1, 1] : !p into !m""",
    """%p# = tensor.extract_slice {a}[{axis}, 0] [2, 4] [1, 1] : !m to !p
    %q# = tensor.extract_slice {b}[2, 0] [2, 4] [1, 1] : !m to !p
    %n# = arith.addi %p#, %q# : !p
    %j# = tensor.concat dim(0) %n#, %q# : (!p, !p) -> !s
    %v# = tensor.cast %j# : !s to !m""",
    """%x# = tensor.extract {a}[%c1, %c0] : !m
    %v# = tensor.insert %x# into {b}[%c0, %c1] : !m""",
    """%v# = scf.for %i = %c0 to %trips step %c1 iter_args(%h = {a}) -> !m {{
      %next = linalg.add ins(%h, {b} : !m, !m) outs(%h : !m) -> !m
      scf.yield %next : !m
    }}""",
]


def graph(seed, length, is_dynamic):
    rng = Random(seed)
    extent, four = ("?", "%size") if is_dynamic else ("4", "4")
    values, lines, unused = ["%a", "%b"], [], set()

    def pick():
        value = values[-1 - min(int(rng.expovariate(0.7)), len(values) - 1)]
        return value if rng.random() < 0.9 else rng.choice(values)

    for index in range(length):
        operands = {name: pick() for name in "abc"}
        template = rng.choice(STEPS + STEPS[:9])
        unused -= {value for name, value in operands.items() if f"{{{name}}}" in template}
        lines.append(
            template.replace("#", str(index)).format(
                **operands,
                o=rng.choice(["%empty", pick()]),
                axis=rng.randrange(2),
                other=rng.randrange(2),
                map=rng.choice(MAPS),
                order=rng.choice(MAPS[:3]),
                four=four,
            )
        )
        values.append(f"%v{index}")
        unused.add(values[-1])
    results = [*sorted(unused), *rng.choices(values, k=2)]
    kinds = ", ".join(["!m"] * len(results))
    body = "\n".join(lines)
    return f"""!m = tensor<{extent}x{extent}xi32>
!u = tensor<1x{extent}x{extent}xi32>
!r = tensor<{extent}xi32>
!l = tensor<{"?" if is_dynamic else 16}xi32>
!s = {STATIC}
!p = {PART}
func.func @graph(%a: !m, %b: !m, %k: i32) -> ({kinds}) {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%trips = arith.index_cast %k : i32 to index
%size = tensor.dim %a, %c0 : !m
%empty = tensor.empty({"%size, %size" * is_dynamic}) : !m
%row = tensor.empty({"%size" * is_dynamic}) : !r
{body}
return {", ".join(results)} : {kinds}
}}
"""
