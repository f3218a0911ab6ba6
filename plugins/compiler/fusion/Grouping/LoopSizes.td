include "graft/Op.td"

def LoopSizesOp : Graft_EachOp<"graft.structured.loop_sizes", "::mlir::linalg::LinalgOp",
    [Graft_ReadsTarget, Graft_TakesParams, MatchOpInterface]> {
  let summary = "Makes a list of tile sizes for an op of any rank and loop order";
  let description = [{
    Gives one size for each loop of the target. The innermost parallel loops
    take the end of `parallel`, and the innermost reduction loops the end of
    `reduction`. A further loop of a kind that has a list takes `outer`, and a
    loop of a kind that has none takes 0, which leaves it untiled.

    The result holds one array for each target, as `tile_sizes *(%sizes)` takes.
  }];
  let refuses = ["a negative size."];
  let paramNames = ["parallel", "reduction", "outer"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<I64ArrayAttr>:$parallel,
                            OptionalAttr<I64ArrayAttr>:$reduction,
                            DefaultValuedAttr<I64Attr, "0">:$outer), Graft_Params);
  let results = (outs TransformParamTypeInterface:$sizes);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<2x8x8xf32>) -> tensor<2x8x8xf32> {
      %m = linalg.batch_matmul ins(%a, %a : tensor<2x8x8xf32>, tensor<2x8x8xf32>) outs(%a : tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
      return %m : tensor<2x8x8xf32>
    }
  }];
  let exampleSteps = [{
    %m = transform.structured.match ops{["linalg.batch_matmul"]} in %root : (!op) -> !op
    // 1, 4, 2, 0
    %sizes = transform.graft.structured.loop_sizes %m {parallel = [4, 2], outer = 1}
      : (!op) -> !transform.any_param
    %tile, %loop = transform.graft.structured.tile_using_forall %m tile_sizes *(%sizes)
      : (!op, !transform.any_param) -> (!op, !op)
  }];
}
