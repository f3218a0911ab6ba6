// Contractions on GPUs: an op for each kind of instruction that multiplies.

include "graft/Op.td"

class TiledContractionOp<string kind, dag own, list<string> names>
    : Graft_EachOp<"graft.kernel.launch_" # kind # "_contraction", "::mlir::linalg::LinalgOp",
                   [Graft_ConsumesTarget, Graft_TakesParams]> {
  let paramNames = ["block_tile"] # names # ["tile_threads", "max_blocks", "shared_bytes", "vector_bytes"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<I64ArrayAttr>:$block_tile),
                       own,
                       (ins DefaultValuedAttr<I64Attr, "256">:$tile_threads,
                            OptionalAttr<I64Attr>:$max_blocks,
                            DefaultValuedAttr<I64Attr, "49152">:$shared_bytes,
                            DefaultValuedAttr<I64Attr, "16">:$vector_bytes),
                       Graft_Params);
  let results = (outs TransformHandleTypeInterface:$launches);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
}

defvar halfProduct = [{
    func.func @f(%a: memref<16x16xf16>, %b: memref<16x16xf16>, %c: memref<16x16xf32>)
        attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16]}}} {
      linalg.matmul ins(%a, %b : memref<16x16xf16>, memref<16x16xf16>) outs(%c : memref<16x16xf32>)
      return
    }
  }];

def LaunchFmaContractionOp : TiledContractionOp<"fma",
    (ins OptionalAttr<I64ArrayAttr>:$thread_tile), ["thread_tile"]> {
  let summary = "Makes a GPU kernel of a contraction on buffers, with a register tile for each thread";
  let description = [{
    `block_tile` is `[tile_m, tile_n, tile_k]`: a block computes `tile_m` rows and
    `tile_n` columns, from slabs of depth `tile_k` that pass through shared
    memory. `thread_tile` is `[thread_m, thread_n]`, the sums that a thread keeps
    in registers. The elementwise ops that set the init and that read the result
    run on those registers, and are erased too.

    A size that is absent or 0 is chosen from the shape, for 100 tiles or more, of
    at most `tile_threads` threads. If that leaves half as many tiles and the
    depth is 2,048 or more, the depth is split among blocks (split-K), and a
    second kernel adds their sums. The result has both launches.

    Any size shrinks if half of it covers the shape, or to fit `shared_bytes` and
    the [hardware fact](../hardware.md) `max_shared_bytes`. No access is wider
    than `vector_bytes`, and with 4 or less all are scalar. With more than
    `max_blocks` tiles, by default the fact of that name, each block takes several.
  }];
  let refuses = ["an op on tensors, within a kernel, or of another form than `match_contraction` takes.",
                 "a list of another length.",
                 "a thread's size that does not divide the block's, which counts as 128 if it is 0.",
                 "sizes that take more than 1,024 threads, or cannot shrink to the shared memory."];
  let generates = ["affine", "arith", "gpu", "llvm", "memref", "scf", "vector"];
  let examplePayload = [{
    func.func @f(%a: memref<8x2xf32>, %b: memref<2x8xf32>, %c: memref<8x8xf32>) {
      linalg.matmul ins(%a, %b : memref<8x2xf32>, memref<2x8xf32>) outs(%c : memref<8x8xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_fma_contraction %op
      {block_tile = [8, 8, 2], thread_tile = [2, 2]} : (!op) -> !op
  }];
}

def LaunchMmaContractionOp : TiledContractionOp<"mma",
    (ins OptionalAttr<I64ArrayAttr>:$warp_tile, DefaultValuedAttr<I64Attr, "4">:$mma_stages,
         UnitAttr:$allow_tf32),
    ["warp_tile", "mma_stages"]> {
  let summary = "Makes a GPU kernel of a contraction on buffers, on tensor cores";
  let description = [{
    `block_tile` is `[mma_tile_m, mma_tile_n, mma_tile_k]`, and `warp_tile` is
    `[mma_warp_m, mma_warp_n]`, the sums that a warp computes with `mma.sync`. With
    the [hardware fact](../hardware.md) `async_copy`, aligned inputs are copied
    asynchronously, and shared memory holds `mma_stages` slabs. The kernel has
    `nvgpu` and `nvvm` ops. `mma_tile_k` is at least 32 for i8, and `allow_tf32` is
    as for `kernel.match_mma_contraction`. All else is as for
    `kernel.launch_fma_contraction`.
  }];
  let refuses = ["what `kernel.match_mma_contraction` or `kernel.launch_fma_contraction` refuses.",
                 "a size that is neither 0 nor a power of two from 16 to 256.",
                 "`mma_stages` that is not from 2 to 8."];
  let generates = ["affine", "arith", "gpu", "llvm", "memref", "nvgpu", "nvvm", "scf", "vector"];
  let examplePayload = halfProduct;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_mma_contraction %op {warp_tile = [16, 16]} : (!op) -> !op
  }];
}

def MatchMmaContractionOp : Graft_EachOp<"graft.kernel.match_mma_contraction",
    "::mlir::linalg::LinalgOp", [Graft_ReadsTarget, MatchOpInterface]> {
  let summary = "Matches a contraction on buffers that the hardware's tensor cores can compute";
  let description = [{
    Both factors are f16 or both bf16, widened to f32, or both are i8, each widened
    to i32 with its sign or with zeros. With `allow_tf32`, any two factors in f32
    match too, and will be rounded to 10 bits after the point. The
    [hardware fact](../hardware.md) `matrix_instructions` must list that type.
  }];
  let refuses = ["what `kernel.match_contraction` refuses.",
                 "other factors, or hardware without that instruction."];
  let arguments = (ins TransformHandleTypeInterface:$target, UnitAttr:$allow_tf32);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = halfProduct;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.graft.kernel.match_mma_contraction %op : !op
  }];
}
