// The strategies for CPUs that suit some sums of products better than panels do.

include "graft/Op.td"

class ProductKernelOp<string name, dag numbers, list<string> names>
    : Graft_EachOp<"graft.kernel." # name, "::mlir::linalg::LinalgOp",
                   [Graft_ConsumesTarget, Graft_TakesParams]> {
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

defvar matvec = [{
    func.func @f(%a: memref<8x32xf32>, %x: memref<32xf32>, %y: memref<8xf32>) {
      linalg.matvec ins(%a, %x : memref<8x32xf32>, memref<32xf32>) outs(%y : memref<8xf32>)
      return
    }
  }];

defvar depthwise = [{
    func.func @f(%x: memref<1x6x8xf32>, %w: memref<3x8xf32>, %y: memref<1x4x8xf32>) {
      linalg.depthwise_conv_1d_nwc_wc ins(%x, %w : memref<1x6x8xf32>, memref<3x8xf32>) outs(%y : memref<1x4x8xf32>)
      return
    }
  }];

def MultiplyWithOp : ProductKernelOp<"multiply_with",
    (ins StrAttr:$micro_kernel, TypeAttr:$element_type,
         OptionalAttr<I64Attr>:$tile_rows, OptionalAttr<I64Attr>:$tile_columns,
         DefaultValuedAttr<I64Attr, "0">:$block_columns,
         DefaultValuedAttr<I64Attr, "0">:$block_depth),
    ["tile_rows", "tile_columns", "block_columns", "block_depth"]> {
  let summary = "Makes a CPU kernel of a contraction that calls a C function for each tile";
  let description = [{
    As `kernel.multiply_panels`, with its packing, blocks, threads and
    neighbours, but the function `micro_kernel` sums the tile. With `T` for
    `element_type`, it is

    ```c
    void f(int64_t depth, const T *left, int64_t row_stride, int64_t step_stride,
           const T *right, T *sums);
    ```

    It sets `sums[i * tile_columns + j]` to the sum, for `k` below `depth`, of
    `left[i * row_stride + k * step_stride] * right[k * tile_columns + j]`. Tiles
    are always whole, and `depth` may be 0. Several threads may call it at once.
    A config's `link` supplies it; see [A micro-kernel](../micro-kernel.md).
  }];
  let refuses = ["what `kernel.match_vectorizable` or `kernel.match_sum_type` refuses.",
                 "a tile of more than 64 rows or 256 columns, or a block of over 8192.",
                 "a name that C cannot have, or that the module gives to something else."];
  let examplePayload = [{
    func.func @f(%a: memref<2x2xf32>, %b: memref<2x4xf32>, %c: memref<2x4xf32>) {
      linalg.matmul ins(%a, %b : memref<2x2xf32>, memref<2x4xf32>) outs(%c : memref<2x4xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %call = transform.graft.kernel.multiply_with %op
      {micro_kernel = "tile", element_type = f32, tile_rows = 2, tile_columns = 4} : (!op) -> !op
  }];
}

def MatchSumTypeOp : Graft_EachOp<"graft.kernel.match_sum_type", "::mlir::linalg::LinalgOp",
    [Graft_ReadsTarget, MatchOpInterface]> {
  let summary = "Matches a contraction that a CPU packs and sums in a given type";
  let description = [{
    That is the type of its init, or `f32` or `i32` for a narrower one.
  }];
  let refuses = ["what `kernel.match_contraction` refuses.", "another type."];
  let arguments = (ins TransformHandleTypeInterface:$target, TypeAttr:$element_type);
  let assemblyFormat = "$target `is` $element_type attr-dict `:` type($target)";
  let examplePayload = matvec;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matvec"]} in %root : (!op) -> !op
    transform.graft.kernel.match_sum_type %op is f32 : !op
  }];
}

def MatchDotProductsOp : Graft_EachOp<"graft.kernel.match_dot_products", "::mlir::linalg::LinalgOp",
    [Graft_ReadsTarget, Graft_TakesParams, MatchOpInterface]> {
  let summary = "Matches a contraction of a few rows with columns that are contiguous";
  let description = [{
    The shorter side counts as the rows. Its extent is static, and at most
    `max_rows`. The other factor is contiguous for at least 16 steps of the depth.
  }];
  let refuses = ["what `kernel.match_vectorizable` or `kernel.match_contraction` refuses.",
                 "other shapes or strides.", "`max_rows` that is not from 1 to 4."];
  let paramNames = ["max_rows"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            DefaultValuedAttr<I64Attr, "4">:$max_rows), Graft_Params);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = matvec;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matvec"]} in %root : (!op) -> !op
    transform.graft.kernel.match_dot_products %op {max_rows = 1} : (!op) -> ()
  }];
}

def DotProductsOp : ProductKernelOp<"dot_products", (ins), []> {
  let summary = "Makes a CPU kernel of a matvec, or of a contraction of a few rows";
  let description = [{
    The lanes go along the depth, for up to 8 columns at a time. Nothing is
    packed, so each weight is read once, in its own type. The function, its
    neighbours and `threads` are as for `kernel.vectorize_loops`.
  }];
  let refuses = ["what `kernel.match_dot_products` refuses.",
                 "`threads` that is not from 0 to 4096."];
  let examplePayload = matvec;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matvec"]} in %root : (!op) -> !op
    %call = transform.graft.kernel.dot_products %op : (!op) -> !op
  }];
}

def MatchWindowsOp : Graft_EachOp<"graft.kernel.match_windows", "::mlir::linalg::LinalgOp",
    [Graft_ReadsTarget, MatchOpInterface]> {
  let summary = "Matches a reduction over a sliding window, as a depthwise convolution or a pool is";
  let description = [{
    The window is static, and has at most 1,024 steps. It slides along the last
    dimension but one of the one init. Along the last, the init is contiguous,
    and the windows are one or two elements apart.
  }];
  let refuses = ["what `kernel.match_vectorizable` refuses.", "other shapes or strides."];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = depthwise;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.depthwise_conv_1d_nwc_wc"]} in %root : (!op) -> !op
    transform.graft.kernel.match_windows %op : !op
  }];
}

def SlideWindowsOp : ProductKernelOp<"slide_windows", (ins), []> {
  let summary = "Makes a CPU kernel of a depthwise convolution or a pool";
  let description = [{
    The lanes go along the init's last dimension. Up to 8 neighbours along the
    one before it are computed together, and share their loads. Each element
    keeps its order of steps. The function, its neighbours and `threads` are as
    for `kernel.vectorize_loops`.
  }];
  let refuses = ["what `kernel.match_windows` refuses.",
                 "`threads` that is not from 0 to 4096."];
  let examplePayload = depthwise;
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.depthwise_conv_1d_nwc_wc"]} in %root : (!op) -> !op
    %call = transform.graft.kernel.slide_windows %op : (!op) -> !op
  }];
}
