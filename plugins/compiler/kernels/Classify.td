// Matchers that say which strategy suits an op on buffers.

include "graft/Op.td"

class KernelMatcher<string name, dag bounds, list<string> names, string exampleBounds>
    : Graft_EachOp<"graft.kernel.match_" # name, "::mlir::linalg::LinalgOp",
                   [Graft_ReadsTarget, Graft_TakesParams, MatchOpInterface]> {
  let paramNames = names;
  let arguments = !con((ins TransformHandleTypeInterface:$target), bounds, Graft_Params);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<8x64xf32>, %b: memref<64x8xf32>, %c: memref<8x8xf32>) {
      linalg.matmul ins(%a, %b : memref<8x64xf32>, memref<64x8xf32>) outs(%c : memref<8x8xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.graft.kernel.match_}] # name # " %op " # exampleBounds # [{ : (!op) -> ()
  }];
}

def MatchContractionOp : KernelMatcher<"contraction",
    (ins DefaultValuedAttr<I64Attr, "1">:$min_rows,
         DefaultValuedAttr<I64Attr, "1">:$min_columns),
    ["min_rows", "min_columns"], "{min_rows = 4, min_columns = 4}"> {
  let summary = "Matches an op on buffers that is a batch of matrix products";
  let description = [{
    The body adds a product to its one init. Each factor may be any computation
    on the inputs, and the inputs may have any maps, so quantized matmuls and
    convolutions match.

    The parallel loops that only one factor varies with make the rows, and those
    of the other make the columns, which hold the init's last dimension. A
    dynamic extent counts as large enough.
  }];
  let refuses = ["an op on tensors, or of another form.",
                 "fewer rows than `min_rows`, or fewer columns than `min_columns`."];
}

def MatchReductionOp : KernelMatcher<"reduction",
    (ins DefaultValuedAttr<I64Attr, "1">:$min_depth,
         DefaultValuedAttr<I64Attr, "INT64_MAX">:$max_columns,
         UnitAttr:$in_order),
    ["min_depth", "max_columns"], "{min_depth = 32}"> {
  let summary = "Matches an op on buffers whose reduction can be computed in parts";
  let description = [{
    Each init is combined with a value by an op that is associative and
    commutative, up to rounding. The depth is the number of values for one
    element. The elements are columns if a parallel loop runs along the last
    dimension of the largest input. A dynamic extent meets every bound.

    With `in_order`, any op with a reduction loop matches, whatever its body and
    its columns.
  }];
  let refuses = ["an op on tensors, or of another form.",
                 "a depth under `min_depth`, or more columns than `max_columns`."];
}
