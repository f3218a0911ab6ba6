include "graft/Op.td"

def ContinuousTileSizesOp : Graft_EachOp<"graft.structured.continuous_tile_sizes",
    "::mlir::linalg::LinalgOp",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>, Graft_TakesParams]> {
  let summary = "Finds falling tile sizes that cover a loop with no partial tile";
  let description = [{
    The sizes are `target_size`, and then the powers of two below it. Each takes
    as many whole tiles as it can of what the earlier ones leave of the loop
    `dimension`. The first result lists the sizes, and the second how many
    iterations each takes: `split` the op with `multiway` after these, and tile
    each part with its own size. A size that is known to take none is left out,
    since `split` makes no part for it.

    The results are params, or handles to ops that compute the numbers just
    before the target. A dynamic extent needs handles.
  }];
  let refuses = [
    "a dimension that the op does not have, and a target size that is not positive.",
    "params for a dynamic extent, or of a type too narrow for the numbers."];
  let generates = ["affine", "arith", "memref", "tensor"];
  let paramNames = ["dimension", "target_size"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      OptionalAttr<I64Attr>:$dimension,
      OptionalAttr<I64Attr>:$target_size), Graft_Params);
  let results = (outs TransformAnyParamTypeOrAnyHandle:$tile_sizes,
                      TransformAnyParamTypeOrAnyHandle:$chunk_sizes);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names, type($params)) attr-dict
    `:` `(` type($target) `)` `->` custom<SharedType>(type($tile_sizes), type($chunk_sizes))
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%a: memref<14xf32>, %b: memref<14xf32>) {
      linalg.copy ins(%a : memref<14xf32>) outs(%b : memref<14xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %sizes, %chunks = transform.graft.structured.continuous_tile_sizes %copy
      {dimension = 0, target_size = 6} : (!op) -> !transform.param<i64>
    %parts = transform.graft.structured.split %copy after %chunks {dimension = 0, multiway}
      : !op, !transform.param<i64>
  }];
}
