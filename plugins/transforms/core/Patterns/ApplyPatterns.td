include "graft/Op.td"
include "mlir/IR/RegionKindInterface.td"

def ApplyPatternsOp : Graft_Op<"graft.apply_patterns",
    [TransformOpInterface, Graft_ModifiesTarget, Graft_TakesParams,
     ReportTrackingListenerFailuresOpTrait] # GraphRegionNoTerminator.traits> {
  let summary = "Rewrites the ops in a target with sets of patterns, until none matches";
  let description = [{
    Each op in the region names a set, as MLIR's `transform.apply_patterns.*` do. Ops are
    also folded, and dead ones erased. The patterns and folds that are
    [known to be unsound](../patterns.md) do not match where they would be wrong. With
    `apply_cse`, common subexpressions are merged in turn with the rewriting.

    `max_iterations` limits the passes over the target, and `max_num_rewrites` the rewrites
    and folds in each; -1 means none. Either can be a param.

    A copy is rewritten and verified first, so that a failure is a refusal and leaves the
    target as it was. A handle follows an op that is replaced by one of the same name. Losing
    one that is still needed is an error, which comes after the change.
  }];
  let refuses = [
    "a target that holds this step.",
    "a native size of `gpu.unroll_vectors_subgroup_mma` that is not positive, and an unknown chipset.",
    "patterns that still match at the given limits, or after 100 passes or 250,000 rewrites and 100 more for each op.",
    "patterns that leave invalid IR, with the verifier's reason."
  ];
  let paramNames = ["max_iterations", "max_num_rewrites"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            UnitAttr:$apply_cse,
                            OptionalAttr<I64Attr>:$max_iterations,
                            OptionalAttr<I64Attr>:$max_num_rewrites),
                       Graft_Params);
  let regions = (region MaxSizedRegion<1>:$patterns);
  let hasVerifier = 1;
  let assemblyFormat = [{
    `to` $target $patterns `` custom<NamedParams>($params, $param_names, type($params))
    attr-dict `:` type($target)
  }];
  let declarations = [{
    ::graft::Outcome apply(::mlir::transform::TransformRewriter &rewriter,
                           ::mlir::transform::TransformResults &results,
                           ::mlir::transform::TransformState &state);
  }];
  let examplePayload = [{
    func.func @f(%x: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %sum = arith.addi %x, %zero : i32
      return %sum : i32
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.apply_patterns to %f {
      transform.apply_patterns.canonicalization
    } : !op
  }];
}
