include "graft/Op.td"

def LaunchReductionOp : Graft_EachOp<"graft.kernel.launch_reduction", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Makes GPU kernels of a reduction on buffers, with a group of threads for each element";
  let description = [{
    The threads of a group share out the reduction's loops, so that neighbouring
    threads read neighbouring elements of the largest input, up to `vector_bytes`
    at once. They merge their parts by shuffles within each 32 threads, and
    through shared memory beyond that. A `warp_size` under 32, such as 0, means
    no shuffles. A block has up to `threads` threads.

    A deep reduction that would fill fewer than `min_blocks` blocks is cut into
    parts. One launch leaves them in a temporary, and a second merges them. With
    dynamic extents, the second has no blocks unless it is needed. The order of
    operations depends only on the sizes, and each init is combined once.

    It takes along the same neighbours as `launch_threads`, and assumes the same
    alignment. `warp_size` and `max_blocks` default to the
    [hardware facts](../hardware.md) of those names.
  }];
  let refuses = ["an op on tensors, or within a kernel.",
                 "an op that `match_reduction` refuses.",
                 "`threads` or a `warp_size` other than 0 that is not a power of two."];
  let generates = ["affine", "arith", "gpu", "memref", "scf", "vector"];
  let paramNames = ["threads", "warp_size", "min_blocks", "max_blocks", "vector_bytes",
                    "shared_bytes"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            DefaultValuedAttr<I64Attr, "256">:$threads,
                            OptionalAttr<I64Attr>:$warp_size,
                            DefaultValuedAttr<I64Attr, "1024">:$min_blocks,
                            OptionalAttr<I64Attr>:$max_blocks,
                            DefaultValuedAttr<I64Attr, "16">:$vector_bytes,
                            DefaultValuedAttr<I64Attr, "16384">:$shared_bytes),
                       Graft_Params);
  let results = (outs TransformHandleTypeInterface:$launches);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<8x4xf32>, %sums: memref<8xf32>) {
      linalg.reduce { arith.addf } ins(%a : memref<8x4xf32>) outs(%sums : memref<8xf32>) dimensions = [1]
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %launch = transform.graft.kernel.launch_reduction %op {vector_bytes = 4} : (!op) -> !op
  }];
}
