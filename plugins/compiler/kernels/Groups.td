// The strategies that make one kernel of a group of structured.group_rows.

include "graft/Op.td"

class GroupKernelOp<string name, dag numbers, list<string> names>
    : Graft_EachOp<"graft.kernel." # name, "::mlir::linalg::LinalgOp",
                   [Graft_ConsumesTarget, Graft_TakesParams]> {
  let paramNames = names;
  let arguments = !con((ins TransformHandleTypeInterface:$target), numbers, Graft_Params);
  let results = (outs TransformHandleTypeInterface:$kernel);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %fused = transform.graft.structured.fuse_elementwise %f : (!op) -> !op
    %grouped = transform.graft.structured.group_rows %fused : (!op) -> !op
    %assigned = transform.graft.structured.assign_buffers %grouped : (!op) -> !op
    %last = transform.structured.match attributes {graft.group_end} in %assigned : (!op) -> !op
    %kernel = transform.graft.kernel.}] # name # [{ %last : (!op) -> !op
  }];
}

defvar CpuDialects = ["affine", "arith", "func", "llvm", "math", "memref", "scf", "vector"];
defvar GpuDialects = ["affine", "arith", "gpu", "llvm", "math", "memref", "nvgpu", "nvvm", "scf",
                      "vector"];

defvar RowsExample = [{
    func.func @f(%x: tensor<2x4xf32>, %zeros: tensor<2xf32>) -> tensor<2x4xf32> {
      %s = linalg.reduce { arith.addf } ins(%x : tensor<2x4xf32>) outs(%zeros : tensor<2xf32>) dimensions = [1]
      %b = linalg.broadcast ins(%s : tensor<2xf32>) outs(%x : tensor<2x4xf32>) dimensions = [1]
      %r = linalg.div ins(%x, %b : tensor<2x4xf32>, tensor<2x4xf32>) outs(%x : tensor<2x4xf32>) -> tensor<2x4xf32>
      return %r : tensor<2x4xf32>
    }
  }];

defvar AttentionExample = [{
    func.func @f(%q: tensor<2x2xf32>, %k: tensor<2x2xf32>, %v: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
      %lowest = arith.constant dense<0xFF800000> : tensor<2xf32>
      %zero = arith.constant dense<0.0> : tensor<2xf32>
      %s = linalg.matmul ins(%q, %k : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
      %m = linalg.reduce { arith.maximumf } ins(%s : tensor<2x2xf32>) outs(%lowest : tensor<2xf32>) dimensions = [1]
      %ms = linalg.broadcast ins(%m : tensor<2xf32>) outs(%zeros : tensor<2x2xf32>) dimensions = [1]
      %d = linalg.sub ins(%s, %ms : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
      %p = linalg.exp ins(%d : tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
      %l = linalg.reduce { arith.addf } ins(%p : tensor<2x2xf32>) outs(%zero : tensor<2xf32>) dimensions = [1]
      %ls = linalg.broadcast ins(%l : tensor<2xf32>) outs(%zeros : tensor<2x2xf32>) dimensions = [1]
      %w = linalg.div ins(%p, %ls : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
      %r = linalg.matmul ins(%w, %v : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
      return %r : tensor<2x2xf32>
    }
  }];

defvar NoGroup = "an op that does not end a group on buffers, or a group whose ops do not keep within their rows.";
defvar NoAttention = [
  NoGroup,
  "a group that is no softmax over one loop, or that is not between two contractions with one further loop each.",
  "scores or weights that anything else reads."];

def VectorizeRowsOp : GroupKernelOp<"vectorize_rows",
    (ins DefaultValuedAttr<I64Attr, "1">:$threads), ["threads"]> {
  let summary = "Makes a CPU kernel of a group of rows, such as a softmax or a norm";
  let description = [{
    The target is the last op of a group of `structured.group_rows`. The kernel
    finishes one row before it begins the next, so that only its first pass over
    a row reads memory. The lanes go along the columns, or along the rows if
    those are what is contiguous. Temporaries shrink to a row for each thread.

    The function and `threads` are as for `kernel.vectorize_loops`.
  }];
  let refuses = [NoGroup, "types or ops that `kernel.match_vectorizable` refuses."];
  let generates = CpuDialects;
  let examplePayload = RowsExample;
}

def VectorizeAttentionOp : GroupKernelOp<"vectorize_attention",
    (ins DefaultValuedAttr<I64Attr, "1">:$threads,
         DefaultValuedAttr<I64Attr, "0">:$block_queries,
         DefaultValuedAttr<I64Attr, "0">:$block_keys),
    ["threads", "block_queries", "block_keys"]> {
  let summary = "Makes a CPU kernel of two contractions around a softmax, which stores no scores";
  let description = [{
    The target is the last op of the softmax's group. The kernel packs
    `block_keys` keys and values at a time, and takes `block_queries` queries
    through them with an online softmax. Heads that share their keys count as
    more queries. A size of 0 is chosen from the hardware facts and the shape.

    Any elementwise ops may come before the softmax. If those after it do more
    than round, and turn NaN into 0, the scores are computed twice.

    The function and `threads` are as for `kernel.vectorize_loops`.
  }];
  let refuses = NoAttention # ["types or ops that `kernel.match_vectorizable` refuses.",
                               "a block of over 8192."];
  let generates = CpuDialects;
  let examplePayload = AttentionExample;
}

defvar GpuLimits = (ins OptionalAttr<I64Attr>:$warp_size, OptionalAttr<I64Attr>:$max_blocks,
                        DefaultValuedAttr<I64Attr, "16384">:$shared_bytes);

def LaunchRowsOp : GroupKernelOp<"launch_rows",
    !con((ins DefaultValuedAttr<I64Attr, "256">:$threads), GpuLimits),
    ["threads", "warp_size", "max_blocks", "shared_bytes"]> {
  let summary = "Makes a GPU kernel of a group of rows, with a group of threads for each row";
  let description = [{
    The target is the last op of a group of `structured.group_rows`. A row of a
    static length stays in registers, if that takes at most 16 for each thread
    and operand. Otherwise each pass reads the row again, from the cache, and
    computes again what it needs. There are no temporaries.

    The numbers are as for `kernel.launch_reduction`.
  }];
  let refuses = [NoGroup, "an op within a kernel.",
                 "`threads` or a `warp_size` other than 0 that is not a power of two."];
  let generates = GpuDialects;
  let examplePayload = RowsExample;
}

def LaunchAttentionOp : GroupKernelOp<"launch_attention",
    !con((ins DefaultValuedAttr<I64Attr, "128">:$threads,
              DefaultValuedAttr<I64Attr, "0">:$tensor_cores), GpuLimits),
    ["threads", "tensor_cores", "warp_size", "max_blocks", "shared_bytes"]> {
  let summary = "Makes a GPU kernel of two contractions around a softmax, which stores no scores";
  let description = [{
    It takes what `kernel.vectorize_attention` takes. A block of `threads` has a
    tile of queries, and stages tiles of keys and values in shared memory. With
    few queries, more threads share each one.

    With `tensor_cores` 1, both products use `mma.sync` if the hardware facts
    list it for the type that all four factors are widened from, and the depth
    and the features are static and at most 128. Each warp then has 16 queries,
    whose scores never leave its registers.

    The other numbers are as for `kernel.launch_reduction`.
  }];
  let refuses = NoAttention # [
    "an op within a kernel.",
    "features that are dynamic or more than 256, or too little shared memory for them.",
    "`threads` that is not a power of two from 32 to 256."];
  let generates = GpuDialects;
  let examplePayload = AttentionExample;
}
