"""What the GPU bundle holds. To add a case, add an entry to CASES."""

import math
from collections.abc import Sequence
from dataclasses import replace

from case import Case, Params, RecordedCase
from payloads import Function, tensor
from recorded import math_functions, random_graph, shared_memory

FUNCTIONAL = "torch.nn.functional"
DEFAULTS: Sequence[Params] = ({},)
# Tensor cores need not round their sums to nearest.
TOLERANCES = {"f32": Case.tolerance, "f16": 5e-4, "bf16": 5e-4, "i8": 0}
# For functions that also round values on their way.
ROUNDED_TOLERANCES = {"f32": 2e-4, "f16": 5e-3, "bf16": 4e-2}


def tiles(m: int, n: int, k: int, thread_m: int, thread_n: int) -> Params:
    return {"tile_m": m, "tile_n": n, "tile_k": k, "thread_m": thread_m, "thread_n": thread_n}


def mma_tiles(m: int, n: int, k: int, warp_m: int, warp_n: int, stages: int) -> Params:
    block = {"mma_tile_m": m, "mma_tile_n": n, "mma_tile_k": k}
    return block | {"mma_warp_m": warp_m, "mma_warp_n": warp_n, "mma_stages": stages}


TILES: Sequence[Params] = (
    {},
    tiles(128, 128, 16, 8, 8),
    tiles(128, 256, 8, 8, 16),
    tiles(128, 128, 8, 16, 8),
    tiles(128, 64, 16, 8, 8),
    tiles(64, 64, 16, 8, 4),
)

# For rows that are aligned to 16 bytes, and for those that pass through registers.
MMA_TILES: Sequence[Params] = (
    {},
    mma_tiles(128, 128, 64, 64, 64, 3),
    mma_tiles(128, 256, 32, 64, 64, 4),
    mma_tiles(256, 128, 32, 64, 64, 3),
    mma_tiles(128, 128, 64, 64, 32, 3),
    mma_tiles(128, 64, 64, 64, 32, 3),
)
ODD_MMA_TILES: Sequence[Params] = (
    {},
    mma_tiles(128, 128, 16, 64, 32, 2),
    mma_tiles(128, 128, 32, 32, 32, 2),
    mma_tiles(128, 64, 32, 32, 32, 2),
    mma_tiles(64, 64, 32, 32, 32, 2),
)


FEW_MMA_TILES: Sequence[Params] = ({}, mma_tiles(128, 256, 64, 64, 64, 3))

# Without a chip, a variant is for `sm_90` and its `mma.sync`.
HOPPER: Params = {"chip": "sm_90a"}
BOTH: Sequence[Params] = ({}, HOPPER)


def product(op: str, a: str, b: str, result: str) -> str:
    """The ops that define %product as the product of %a and %b, summed in f32."""
    return f"""%zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : {result}
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : {result}) -> {result}
  %product = linalg.{op} ins(%a, %b : {a}, {b}) outs(%zeros : {result}) -> {result}"""


def matmul(
    m: int,
    n: int,
    k: int,
    element: str = "f32",
    batch: int = 0,
    variants: Sequence[Params] = TILES,
    layout: str = "nn",
) -> Case:
    """`layout` has a `t` for each factor that is stored transposed."""
    op, call, outer = ("batch_matmul", "bmm", [batch]) if batch else ("matmul", "mm", [])
    function, extents, head = Function(op), {"m": m, "n": n, "k": k}, "b " * len(outer)
    left, right = (x[:: -1 if t == "t" else 1] for x, t in zip(("m k", "k n"), layout, strict=True))
    a, b = (function.take(element, *outer, *(extents[i] for i in x.split())) for x in (left, right))
    result = function.contract(f"{head}{left}, {head}{right} -> {head}m n", a, b)
    x, y = (name + ".mT" * (t == "t") for name, t in zip("ab", layout, strict=True))
    widening = [] if element == "f32" else [f"torch.{call}({x}, {y}, out_dtype=torch.float32)"]
    suffix = "" if layout == "nn" else f"_{layout}"
    return Case(
        name=f"{op}_{element}_{'x'.join(map(str, [*outer, m, n, k]))}{suffix}",
        payload=function.finish(result),
        reference=f"{x} @ {y}",
        baselines=[f"torch._int_mm({x}, {y})"]
        if element == "i8"
        else [*widening, f"torch.matmul({x}, {y})"],
        variants=variants,
        flops=2 * (batch or 1) * m * n * k,
        tolerance=TOLERANCES[element],
    )


def in_tf32(case: Case) -> Case:
    return replace(case, name=case.name.replace("f32", "tf32"), params={"tf32": 1}, tolerance=5e-3)


def dynamic_matmul(
    m: int, n: int, k: int, element: str, variants: Sequence[Params] = DEFAULTS
) -> Case:
    case = matmul(m, n, k, element, variants=variants)
    a, result = tensor(element, "?", "?"), tensor("f32", "?", "?")
    sizes = f"""%c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : {a}
  %n = tensor.dim %b, %c1 : {a}"""
    payload = f"""func.func @matmul(%a: {a}, %b: {a}) -> {result} {{
  {sizes}
  {product("matmul", a, a, result).replace("empty()", "empty(%m, %n)")}
  return %product : {result}
}}"""
    return replace(case, name=f"dynamic_{case.name}", payload=payload, shapes=[[m, k], [k, n]])


def linear_relu(
    m: int, n: int, k: int, variants: Sequence[Params] = TILES, element: str = "f32"
) -> Case:
    function = Function("linear_relu")
    a, b, c = (function.take(element, *shape) for shape in ([m, k], [k, n], [n]))
    sums = function.add("m n, n -> m n", function.contract("m k, k n -> m n", a, b), c)
    relu = "%zero = arith.constant 0.0 : f32\n%r = arith.maximumf %a, %zero : f32"
    return Case(
        name=f"linear_relu_{element}_{m}x{n}x{k}",
        payload=function.finish(function.cast(function.map("m n -> m n", [sums], relu), element)),
        reference="torch.relu(a @ b + c)",
        # The first is one kernel of cuBLASLt's.
        baselines=["torch._addmm_activation(c, a, b)", "torch.addmm(c, a, b).relu_()"],
        variants=variants,
        flops=2 * m * n * k,
        tolerance=TOLERANCES[element],
    )


def convolution(batch: int, side: int, channels: int, filters: int, element: str) -> Case:
    """3 by 3, with the channels last, as cuDNN prefers."""
    function = Function("convolution")
    a = function.take(element, batch, side + 2, side + 2, channels)
    b = function.take(element, filters, 3, 3, channels)
    result = function.contract("b y+r x+s c, n r s c -> b y x n", a, b, y=side, x=side)
    call = f"{FUNCTIONAL}.conv2d(a.permute(0, 3, 1, 2), b.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)"
    return Case(
        name=f"convolution_{element}_{batch}x{side}x{side}x{channels}x{filters}",
        payload=function.finish(function.cast(result, element)),
        reference=call,
        baselines=[call],
        variants=DEFAULTS,
        flops=2 * math.prod(result.shape) * 9 * channels,
        tolerance=TOLERANCES[element],
    )


def attention(
    heads: int, length: int, depth: int, element: str, variants: Sequence[Params] = DEFAULTS
) -> Case:
    function = Function("attention")
    q, k, v = (function.take(element, heads, length, depth) for _ in range(3))
    return Case(
        name=f"attention_{element}_{heads}x{length}x{depth}",
        payload=function.finish(function.attend("h", q, k, v)),
        reference=f"torch.softmax(a @ b.mT / {depth} ** 0.5, -1) @ c",
        # Its fused kernels take only four dimensions.
        baselines=[f"{FUNCTIONAL}.scaled_dot_product_attention(a[None], b[None], c[None])[0]"],
        variants=variants,
        flops=4 * heads * length * length * depth,
        tolerance=ROUNDED_TOLERANCES[element],
    )


def encoder_layer(
    batch: int,
    length: int,
    heads: int,
    depth: int,
    element: str,
    variants: Sequence[Params] = DEFAULTS,
) -> Case:
    """Attention and a feed-forward block, each with a residual and a layer norm."""
    f, width = Function("encoder_layer"), heads * depth
    x = f.take(element, batch, length, width)
    projections = [f.take(element, width, heads, depth) for _ in range(3)]
    shapes = [heads, depth, width], [width, 4 * width], [4 * width], [4 * width, width]
    output, up, bias, down = (f.take(element, *shape) for shape in shapes)
    q, k, v = (f.cast(f.contract("b s d, d h e -> b h s e", x, w), element) for w in projections)
    mixed = f.contract("b h s e, h e d -> b s d", f.cast(f.attend("b h", q, k, v), element), output)
    y = f.cast(f.normalize(f.add("b s d, b s d -> b s d", mixed, x)), element)
    hidden = f.add("b s n, n -> b s n", f.contract("b s d, d n -> b s n", y, up), bias)
    back = f.contract("b s n, n d -> b s d", f.cast(f.gelu("b s n", hidden), element), down)
    result = f.cast(f.normalize(f.add("b s d, b s d -> b s d", back, y)), element)

    split = (
        f"((a @ w.flatten(1)).unflatten(2, ({heads}, {depth})).transpose(1, 2) for w in (b, c, d))"
    )
    attended = f"{FUNCTIONAL}.scaled_dot_product_attention(*{split}).transpose(1, 2).flatten(2)"
    first = f"{FUNCTIONAL}.layer_norm(a + {attended} @ e.flatten(0, 1), [{width}])"
    second = f"y + {FUNCTIONAL}.gelu({FUNCTIONAL}.linear(y, f.mT, g)) @ h"
    call = f"(lambda y: {FUNCTIONAL}.layer_norm({second}, [{width}]))({first})"
    return Case(
        name=f"encoder_layer_{element}_{batch}x{length}x{width}",
        payload=f.finish(result),
        reference=call,
        baselines=[call],
        variants=variants,
        flops=batch * length * width * (24 * width + 4 * length),
        tolerance=ROUNDED_TOLERANCES[element],
        deviations=[1, *[width**-0.5] * 5, 1, (4 * width) ** -0.5],
    )


BLOCKS: Sequence[Params] = ({}, {"threads": 512}, {"min_blocks": 4096})


def sums(m: int, n: int, dimension: int) -> Case:
    a, result = tensor("f32", m, n), tensor("f32", m if dimension else n)
    return Case(
        name=f"{'row' if dimension else 'column'}_sums_f32_{m}x{n}",
        payload=f"""func.func @sums(%a: {a}) -> {result} {{
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : {result}
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : {result}) -> {result}
  %sums = linalg.reduce {{ arith.addf }} ins(%a : {a}) outs(%zeros : {result})
      dimensions = [{dimension}]
  return %sums : {result}
}}""",
        reference=f"a.sum({dimension})",
        baselines=[f"a.sum({dimension})"],
        variants=BLOCKS,
        bytes_moved=4 * m * n,
    )


def softmax(m: int, n: int) -> Case:
    a = tensor("f32", m, n)
    return Case(
        name=f"softmax_f32_{m}x{n}",
        payload=f"""func.func @softmax(%a: {a}) -> {a} {{
  %empty = tensor.empty() : {a}
  %result = linalg.softmax dimension(1) ins(%a : {a}) outs(%empty : {a}) -> {a}
  return %result : {a}
}}""",
        reference="torch.softmax(a, 1)",
        baselines=["torch.softmax(a, 1)"],
        variants=BLOCKS,
        bytes_moved=8 * m * n,
    )


def gelu(m: int, n: int) -> Case:
    function, call = Function("gelu"), f"{FUNCTIONAL}.gelu(a)"
    payload = function.finish(function.gelu("m n", function.take("f32", m, n)))
    return Case(f"gelu_f32_{m}x{n}", payload, call, [call], DEFAULTS, bytes_moved=8 * m * n)


WGMMA_VARIANTS: Sequence[Params] = (
    HOPPER,
    {**HOPPER, "wgmma_tile_m": 256, "wgmma_tile_n": 128},
    {**HOPPER, "wgmma_tile_n": 128},
    {**HOPPER, "wgmma_cluster": 1},
    {**HOPPER, "wgmma_blocks": 0},
    {**HOPPER, "wgmma_producer": 0},
    {**HOPPER, "wgmma_parity": 0},
)

CASES: list[Case | RecordedCase] = [
    matmul(4096, 4096, 4096),
    matmul(1024, 1024, 1024),
    matmul(2047, 1531, 1001),
    matmul(2048, 2048, 2048, variants=DEFAULTS, layout="tt"),
    linear_relu(4096, 3072, 768),
    matmul(512, 512, 256, batch=32),
    matmul(4096, 4096, 4096, "f16", variants=[*MMA_TILES, *WGMMA_VARIANTS]),
    matmul(2047, 1531, 1001, "f16", variants=ODD_MMA_TILES),
    matmul(8192, 8192, 8192, "f16", variants=[*FEW_MMA_TILES, HOPPER]),
    matmul(4096, 4096, 4096, "bf16", variants=[*FEW_MMA_TILES, HOPPER]),
    matmul(8192, 8192, 8192, "bf16", variants=[*FEW_MMA_TILES, *WGMMA_VARIANTS]),
    *(matmul(2056, 1544, 1000, "f16", 0, BOTH, layout) for layout in ("nt", "tn", "tt")),
    matmul(512, 512, 256, "bf16", 32, BOTH),
    linear_relu(4096, 3072, 768, BOTH, "f16"),
    matmul(4096, 4096, 4096, "i8", 0, FEW_MMA_TILES, "nt"),
    matmul(2064, 1552, 1008, "i8", 0, DEFAULTS, "tn"),
    in_tf32(matmul(4096, 4096, 4096, variants=DEFAULTS)),
    in_tf32(matmul(2056, 1544, 1000, variants=DEFAULTS, layout="tt")),
    # These two split the depth.
    matmul(64, 96, 65536, variants=DEFAULTS),
    matmul(64, 96, 65536, "f16", variants=DEFAULTS),
    # A kernel has a version for rows that are aligned, and one for others.
    dynamic_matmul(2047, 1531, 1001, "f32"),
    dynamic_matmul(2047, 1531, 1001, "f16"),
    dynamic_matmul(2056, 1544, 1000, "f16", BOTH),
    convolution(32, 56, 64, 128, "f32"),
    convolution(32, 56, 64, 128, "f16"),
    attention(32, 2048, 64, "f16", BOTH),
    attention(16, 2000, 128, "bf16"),
    encoder_layer(8, 512, 12, 64, "f16", BOTH),
    sums(8192, 4096, 1),
    sums(8192, 4096, 0),
    sums(2, 1 << 24, 1),
    softmax(8192, 4096),
    gelu(8192, 4096),
    math_functions(),
    shared_memory(),
    *map(random_graph, range(40, 56)),
]
