include "graft/Op.td"

def LaunchContractionOp : Graft_EachOp<"graft.kernel.launch_contraction", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Makes a tiled GPU kernel of a contraction or a convolution on buffers";
  let description = [{
    Does the work of `kernel.launch_mma_contraction` if `tensor_cores` is 1, `chip`
    is `sm_80` or later, and the factors are as for `kernel.match_mma_contraction`.
    Otherwise it does that of `kernel.launch_fma_contraction`. Prefer those two,
    whose lists have the sizes that are numbers here.

    The hardware facts are those of `chip`, which may be a list with commas, and
    not the module's. Chosen sizes give `min_tiles` tiles or more. If `tile_m`,
    `tile_n`, `tile_k`, `thread_m` and `thread_n` are the five `unset_sizes`, all
    count as 0.
  }];
  let refuses = ["an op on tensors, within a kernel, or of another form than `match_contraction` takes.",
                 "a thread's or a warp's size that does not divide the block's, which counts as 128 if it is 0.",
                 "an `mma_` size that is neither 0 nor a power of two from 16 to 256.",
                 "sizes that take more than 1,024 threads, or cannot shrink to `shared_bytes`."];
  let generates = ["affine", "arith", "gpu", "llvm", "memref", "nvgpu", "nvvm", "scf", "vector"];
  let paramNames = ["tile_m", "tile_n", "tile_k", "thread_m", "thread_n", "mma_tile_m", "mma_tile_n",
                    "mma_tile_k", "mma_warp_m", "mma_warp_n", "mma_stages", "tensor_cores", "chip",
                    "min_tiles", "tile_threads", "max_blocks", "shared_bytes", "vector_bytes"];
  defvar Size = DefaultValuedAttr<I64Attr, "0">;
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            Size:$tile_m, Size:$tile_n, Size:$tile_k, Size:$thread_m, Size:$thread_n,
                            OptionalAttr<DenseI64ArrayAttr>:$unset_sizes,
                            Size:$mma_tile_m, Size:$mma_tile_n, Size:$mma_tile_k,
                            Size:$mma_warp_m, Size:$mma_warp_n,
                            DefaultValuedAttr<I64Attr, "4">:$mma_stages,
                            DefaultValuedAttr<I64Attr, "1">:$tensor_cores,
                            OptionalAttr<StrAttr>:$chip,
                            DefaultValuedAttr<I64Attr, "100">:$min_tiles,
                            DefaultValuedAttr<I64Attr, "256">:$tile_threads,
                            DefaultValuedAttr<I64Attr, "2147483647">:$max_blocks,
                            DefaultValuedAttr<I64Attr, "49152">:$shared_bytes,
                            DefaultValuedAttr<I64Attr, "16">:$vector_bytes),
                       Graft_Params);
  let results = (outs TransformHandleTypeInterface:$launches);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<64x32xf32>, %b: memref<32x64xf32>, %c: memref<64x64xf32>) {
      linalg.matmul ins(%a, %b : memref<64x32xf32>, memref<32x64xf32>) outs(%c : memref<64x64xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_contraction %op {tile_m = 32, thread_m = 4} : (!op) -> !op
  }];
}
