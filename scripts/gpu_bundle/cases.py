"""What the GPU bundle holds. To add a case, add an entry to CASES."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Params = Mapping[str, int | str]


@dataclass(frozen=True)
class Case:
    """In the expressions, `a`, `b`, `c`, ... are the function's arguments, as torch tensors."""

    name: str
    # One public function on float tensors of static shape.
    payload: str
    # An expression for the result, or a tuple for several. It is given float64 arguments.
    reference: str
    # What the kernel is timed against: the first that the installed PyTorch accepts.
    baselines: Sequence[str]
    # Each is a set of params of the cuda config.
    variants: Sequence[Params]
    # The work of one call, for the rate: one or the other.
    flops: int = 0
    bytes_moved: int = 0
    # The error allowed, relative to an element's size plus the result's root mean square. The
    # default passes a sum of thousands of terms in f32, and fails one in TF32.
    tolerance: float = 5e-5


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


def tensor(element: str, *shape: int) -> str:
    return f"tensor<{'x'.join(map(str, [*shape, element]))}>"


def product(op: str, a: str, b: str, result: str) -> str:
    """The ops that define %product as the product of %a and %b, summed in f32."""
    return f"""%zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : {result}
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : {result}) -> {result}
  %product = linalg.{op} ins(%a, %b : {a}, {b}) outs(%zeros : {result}) -> {result}"""


def matmul(
    m: int, n: int, k: int, element: str = "f32", batch: int = 0, variants: Sequence[Params] = TILES
) -> Case:
    op, call, outer = ("batch_matmul", "bmm", [batch]) if batch else ("matmul", "mm", [])
    a, b = tensor(element, *outer, m, k), tensor(element, *outer, k, n)
    result = tensor("f32", *outer, m, n)
    widening = [] if element == "f32" else [f"torch.{call}(a, b, out_dtype=torch.float32)"]
    return Case(
        name=f"{op}_{element}_{'x'.join(map(str, [*outer, m, n, k]))}",
        payload=f"""func.func @{op}(%a: {a}, %b: {b}) -> {result} {{
  {product(op, a, b, result)}
  return %product : {result}
}}""",
        reference="a @ b",
        baselines=[*widening, "torch.matmul(a, b)"],
        variants=variants,
        flops=2 * (batch or 1) * m * n * k,
        # Tensor cores need not round their sums to nearest.
        tolerance=Case.tolerance if element == "f32" else 5e-4,
    )


def linear_relu(m: int, n: int, k: int, variants: Sequence[Params] = TILES) -> Case:
    a, b, c, result = (tensor("f32", *shape) for shape in ([m, k], [k, n], [n], [m, n]))
    return Case(
        name=f"linear_relu_f32_{m}x{n}x{k}",
        payload=f"""#element = affine_map<(m, n) -> (m, n)>
func.func @linear_relu(%a: {a}, %b: {b}, %c: {c}) -> {result} {{
  {product("matmul", a, b, result)}
  %result = linalg.generic {{indexing_maps = [#element, affine_map<(m, n) -> (n)>, #element],
                            iterator_types = ["parallel", "parallel"]}}
      ins(%product, %c : {result}, {c}) outs(%empty : {result}) {{
  ^bb0(%p: f32, %bias: f32, %unused: f32):
    %sum = arith.addf %p, %bias : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  }} -> {result}
  return %result : {result}
}}""",
        reference="torch.relu(a @ b + c)",
        baselines=["torch.addmm(c, a, b).relu_()"],
        variants=variants,
        flops=2 * m * n * k,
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


CASES = [
    matmul(4096, 4096, 4096),
    matmul(1024, 1024, 1024),
    matmul(2047, 1531, 1001),
    linear_relu(4096, 3072, 768),
    matmul(512, 512, 256, batch=32),
    matmul(4096, 4096, 4096, "f16", variants=MMA_TILES),
    matmul(2047, 1531, 1001, "f16", variants=ODD_MMA_TILES),
    sums(8192, 4096, 1),
    sums(8192, 4096, 0),
    sums(2, 1 << 24, 1),
    softmax(8192, 4096),
]
