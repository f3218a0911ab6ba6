include "graft/Op.td"
include "Tiling/Common.td.inc"

def SplitOp : Graft_Op<"graft.structured.split",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ConsumesTarget, Graft_TakesParams,
     AttrSizedOperandSegments]> {
  let summary = "Splits a loop of a structured op into consecutive parts";
  let description = [{
    The first part has as many iterations of the loop `dimension` as the number
    after `after` says, and the second has the rest. The number may be a param,
    or a handle to an op that computes an index, which is assumed not to be
    negative. With `multiway` it is a list of lengths, and one more part takes
    what they leave.

    The result holds the first parts of all targets, then the second parts, and
    so on. A part that is known to be empty is not made, so an op may stay as it
    is, as its own only part.
  }];
  let refuses = [
    "a dimension that the op does not have.",
    "a length that is negative, is not an integer, or is not available at the op."]
    # SlicingRefusals # OrderRefusals;
  let generates = TilingDialects;
  let paramNames = ["dimension"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      OptionalAttr<I64Attr>:$dimension,
      Optional<TransformAnyParamTypeOrAnyHandle>:$dynamic_chunk_sizes,
      I64Attr:$static_chunk_sizes,
      UnitAttr:$multiway), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$split_list);
  let assemblyFormat = [{
    $target `after` custom<Length>($dynamic_chunk_sizes, $static_chunk_sizes)
    `` custom<NamedParams>($params, $param_names, type($params)) attr-dict
    `:` custom<SharedType>(type($target), type($split_list))
    (`,` type($dynamic_chunk_sizes)^)?
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%a: memref<10xf32>, %b: memref<10xf32>) {
      linalg.copy ins(%a : memref<10xf32>) outs(%b : memref<10xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %parts = transform.graft.structured.split %copy after 8 {dimension = 0} : !op
  }];
}

def MultiTileSizesOp : Graft_EachOp<"graft.structured.multitile_sizes",
    "::mlir::linalg::LinalgOp",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>, Graft_TakesParams]> {
  let summary = "Finds two tile sizes that cover a loop with no partial tile";
  let description = [{
    Both sizes are multiples of `divisor`, and the second is one `divisor` more
    than the first. No tile exceeds `target_size`, rounded up to such a multiple.
    The third result is the number of iterations that tiles of the first size
    take: `split` the op there, and tile each part with its own size.

    The results are params, or handles to ops that compute the numbers just
    before the target. A dynamic extent needs handles. If at run time it is not
    a multiple of `divisor`, the last tile is partial.
  }];
  let refuses = [
    "a dimension that the op does not have.",
    "a target size or a divisor that is not positive.",
    "a static extent that is not a multiple of the divisor.",
    "params for a dynamic extent, or of a type too narrow for the numbers."];
  let generates = ["affine", "arith", "memref", "tensor"];
  let paramNames = ["dimension", "target_size", "divisor"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      OptionalAttr<I64Attr>:$dimension,
      OptionalAttr<I64Attr>:$target_size,
      OptionalAttr<I64Attr>:$divisor), Graft_Params);
  let results = (outs TransformAnyParamTypeOrAnyHandle:$low_size,
                      TransformAnyParamTypeOrAnyHandle:$high_size,
                      TransformAnyParamTypeOrAnyHandle:$split_point);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names, type($params)) attr-dict
    `:` `(` type($target) `)` `->`
    custom<SharedType>(type($low_size), type($high_size), type($split_point))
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
    %low, %high, %point = transform.graft.structured.multitile_sizes %copy
      {dimension = 0, target_size = 4} : (!op) -> !transform.param<i64>
    %parts = transform.graft.structured.split %copy after %point {dimension = 0}
      : !op, !transform.param<i64>
  }];
}
