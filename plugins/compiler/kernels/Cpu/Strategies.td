// The strategies for CPUs.

include "graft/Op.td"

class CpuKernelOp<string name, dag numbers, list<string> names, list<Trait> traits>
    : Graft_EachOp<"graft.kernel." # name, "::mlir::linalg::LinalgOp", traits> {
  let generates = ["affine", "arith", "func", "llvm", "math", "memref", "scf", "vector"];
  let paramNames = ["threads"] # names;
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            DefaultValuedAttr<I64Attr, "1">:$threads),
                       numbers, Graft_Params);
  let results = (outs TransformHandleTypeInterface:$call);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
}

def MatchVectorizableOp : Graft_EachOp<"graft.kernel.match_vectorizable",
    "::mlir::linalg::LinalgOp", [Graft_ReadsTarget, MatchOpInterface]> {
  let summary = "Matches an op on buffers that the strategies for CPUs take";
  let description = [{
    The body may hold `arith` and `math` ops, loads, indices and `scf.if`. The
    elements are integers of 1, 4, 8, 16, 32 or 64 bits, `index`, `f16`, `bf16`,
    `f32` or `f64`.
  }];
  let refuses = ["an op on tensors, outside a function, or of at most one iteration.",
                 "parallel points that share an element of an init, or other effects.",
                 "other ops or types in the body."];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
      linalg.exp ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    transform.graft.kernel.match_vectorizable %op : !op
  }];
}

def VectorizeLoopsOp : CpuKernelOp<"vectorize_loops", (ins), [],
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Makes a CPU kernel of an op on buffers, with vectors along its best loop";
  let description = [{
    The lanes go along the loop whose accesses cost least. That may be a
    reduction, if its combiner is associative. An input that runs across the
    lanes is transposed in registers, a square at a time.

    The kernel is a private function, which equal kernels share, and the result
    is its call. A reduction takes along the elementwise ops just before and
    after it. Unless `threads` is 1, enough work gets an `scf.parallel`. The
    [hardware facts](../hardware.md) describe the machine.
  }];
  let refuses = ["what `kernel.match_vectorizable` refuses.",
                 "`threads` that is not from 0 to 4096."];
  let examplePayload = [{
    func.func @f(%a: memref<64xf32>, %b: memref<64xf32>) {
      linalg.abs ins(%a : memref<64xf32>) outs(%b : memref<64xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.abs"]} in %root : (!op) -> !op
    %call = transform.graft.kernel.vectorize_loops %op : (!op) -> !op
  }];
}

def MultiplyPanelsOp : CpuKernelOp<"multiply_panels",
    (ins DefaultValuedAttr<I64Attr, "0">:$tile_rows,
         DefaultValuedAttr<I64Attr, "0">:$tile_vectors,
         DefaultValuedAttr<I64Attr, "0">:$block_columns,
         DefaultValuedAttr<I64Attr, "0">:$block_depth,
         DefaultValuedAttr<I64Attr, "0">:$unroll),
    ["tile_rows", "tile_vectors", "block_columns", "block_depth", "unroll"],
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Makes a CPU kernel of a contraction, with packed panels and a register tile";
  let description = [{
    A block of the right factor, `block_depth` by `block_columns`, is packed to
    stay in the second cache. Each `tile_rows` rows of the left factor are
    multiplied with it, `tile_vectors` vectors of columns at a time, in a loop
    that is unrolled `unroll` times. A size of 0 is chosen from the hardware
    facts and the shape. Floats under 32 bits are summed as `f32`. Factors of
    `i8`, `i16` and `bf16` take the CPU's dot instructions. After
    `kernel.pack_constants`, the panels are used as they are, whatever
    `tile_vectors` says.

    The function, its neighbours and `threads` are as for
    `kernel.vectorize_loops`.
  }];
  let refuses = ["what `kernel.match_vectorizable` or `kernel.match_contraction` refuses.",
                 "over 4096 threads, 32 rows, 8 vectors, 16 for `unroll`, or 8192 for a block."];
  let examplePayload = [{
    func.func @f(%a: memref<2x2xf32>, %b: memref<2x4xf32>, %c: memref<2x4xf32>) {
      linalg.matmul ins(%a, %b : memref<2x2xf32>, memref<2x4xf32>) outs(%c : memref<2x4xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %call = transform.graft.kernel.multiply_panels %op {unroll = 1} : (!op) -> !op
  }];
}
