// Work on constants that a function does once.

include "graft/Op.td"

def PrepareConstantsOp : Graft_EachOp<"graft.kernel.prepare_constants", "::mlir::func::FuncOp",
    [Graft_ConsumesTarget]> {
  let summary = "Moves the work on constants in a function on buffers to its first call";
  let description = [{
    These are computed once, into globals:

    - the temporary of an elementwise op that reads only constants, unless it has
      more bytes than they do, so narrow weights stay narrow;
    - a division or a function of constants that an op repeats, such as the
      root in a batch norm;
    - a constant that a reduction reuses and would gather, such as a depthwise
      filter, in the order of the result.

    The function then starts with a call of `graft.prepare.NAME`. Calls that
    start together each do that work, and store the same bytes, so none waits
    for another. No result changes.
  }];
  let generates = ["affine", "arith", "func", "linalg", "memref", "scf"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$function);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    memref.global "private" constant @w : memref<2xf32> = dense<[2.0, 3.0]>
    func.func @f(%x: memref<2xf32>) {
      %w = memref.get_global @w : memref<2xf32>
      %t = memref.alloc() : memref<2xf32>
      linalg.exp ins(%w : memref<2xf32>) outs(%t : memref<2xf32>)
      linalg.mul ins(%x, %t : memref<2xf32>, memref<2xf32>) outs(%x : memref<2xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %done = transform.graft.kernel.prepare_constants %f : (!op) -> !op
  }];
}

def PackConstantsOp : Graft_EachOp<"graft.kernel.pack_constants", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Packs the constant right factor of a contraction once, into panels";
  let description = [{
    The result is a `linalg.generic` that reads the factor from a global, which
    the function's first call fills, as for `kernel.prepare_constants`. A
    contraction without such a factor is left as it is.

    The panels are those that `kernel.multiply_panels` wants: `tile_vectors`
    vectors wide, or for 0 as suits the shape, and in the groups of the CPU's dot
    instruction. For `kernel.multiply_with`, give its `tile_columns` instead.
    Where the factor widens a constant, that constant is packed, and stays narrow.
    The depth is put in the order in which the left factor lies in memory.
    Beside a large constant, a left factor that combines several inputs, such as
    the last step of a norm, is computed once, into a temporary.
  }];
  let refuses = ["what `kernel.match_vectorizable` or `kernel.match_contraction` refuses.",
                 "over 8 vectors or 256 columns."];
  let generates = ["affine", "arith", "func", "linalg", "memref", "scf"];
  let paramNames = ["tile_vectors", "tile_columns"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            DefaultValuedAttr<I64Attr, "0">:$tile_vectors,
                            DefaultValuedAttr<I64Attr, "0">:$tile_columns), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$product);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    memref.global "private" constant @w : memref<2x4xf32> = dense<[[1., 2., 3., 4.], [5., 6., 7., 8.]]>
    func.func @f(%a: memref<2x2xf32>, %c: memref<2x4xf32>) {
      %w = memref.get_global @w : memref<2x4xf32>
      linalg.matmul ins(%a, %w : memref<2x2xf32>, memref<2x4xf32>) outs(%c : memref<2x4xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %packed = transform.graft.kernel.pack_constants %op : (!op) -> !op
  }];
}
