// Contractions on Hopper's tensor cores.

include "graft/Op.td"

defvar hopperProduct = [{
    func.func @f(%a: memref<64x64xf16>, %b: memref<64x64xf16>, %c: memref<64x64xf32>)
        attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16],
                                                             wgmma.m64k16 = [f16]}}} {
      linalg.matmul ins(%a, %b : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
      return
    }
  }];

def LaunchWgmmaContractionOp : Graft_EachOp<"graft.kernel.launch_wgmma_contraction",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Makes a GPU kernel of a contraction on buffers, with Hopper's wgmma and TMA";
  let description = [{
    `block_tile` is `[tile_m, tile_n]`, the rows and columns that a block computes
    at a time. A size that is absent or 0 is chosen from the shape. Slabs of depth
    64 pass through `stages` buffers in shared memory, or as many as the
    [hardware fact](../hardware.md) `max_shared_bytes` allows. The elementwise ops
    that set the init and that read the result run on the sums in registers, and
    are erased too.

    With `producer`, a warpgroup does nothing but start the copies. At most
    `blocks` blocks share the tiles, or with 0 each has one. The `cluster` blocks
    of a cluster have the same columns, and each copies a part of the right factor
    to all; a cluster shrinks until it divides the rows of tiles. With `parity`,
    a thread waits at a barrier without arriving at it. Without, clusters have one
    block.

    The kernel has inline PTX, and
    [declares tensor maps](../cuda.md#tensor-maps) to the target `cuda`.
  }];
  let refuses = ["what `kernel.match_wgmma_contraction` refuses, and an op within a kernel.",
                 "a size that is not 0, 64, 128 or 256, or a list of another length.",
                 "`stages` that is not from 2 to 8, or a `cluster` that is not 1, 2 or 4.",
                 "sizes for which shared memory cannot hold two slabs."];
  let generates = ["affine", "arith", "gpu", "llvm", "memref", "scf", "vector"];
  let paramNames = ["block_tile", "stages", "producer", "blocks", "cluster", "parity"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<I64ArrayAttr>:$block_tile,
                            DefaultValuedAttr<I64Attr, "6">:$stages,
                            DefaultValuedAttr<I64Attr, "1">:$producer,
                            DefaultValuedAttr<I64Attr, "132">:$blocks,
                            DefaultValuedAttr<I64Attr, "2">:$cluster,
                            DefaultValuedAttr<I64Attr, "1">:$parity),
                       Graft_Params);
  let results = (outs TransformHandleTypeInterface:$launches);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = hopperProduct;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_wgmma_contraction %op {stages = 2} : (!op) -> !op
  }];
}

def MatchWgmmaContractionOp : Graft_EachOp<"graft.kernel.match_wgmma_contraction",
    "::mlir::linalg::LinalgOp", [Graft_ReadsTarget, MatchOpInterface]> {
  let summary = "Matches a contraction on buffers that Hopper's wgmma and TMA can compute";
  let description = [{
    Both factors are f16 or both bf16, widened to f32, and the
    [hardware fact](../hardware.md) `matrix_instructions` lists that type for
    `wgmma.m64k16` and for `mma.sync.m16n8k16`.

    Each factor is an input as it lies in memory. Its rows or columns have one
    stride and its depth another. One of those is 1; the other, the offset and the
    strides of up to three loops of the batch are static multiples of 16 bytes.
    The extent with the largest stride may be dynamic, unless it is the depth.
  }];
  let refuses = ["what `kernel.match_contraction` refuses.",
                 "other factors, or hardware without that instruction.",
                 "so few and so deep tiles that `kernel.launch_mma_contraction` would split the depth."];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = hopperProduct;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.graft.kernel.match_wgmma_contraction %op : !op
  }];
}
