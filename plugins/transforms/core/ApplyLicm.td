include "graft/Op.td"

def ApplyLicmOp : Graft_EachOp<"graft.apply_licm", "::mlir::LoopLikeOpInterface",
    [Graft_ModifiesTarget]> {
  let summary = "Moves loop-invariant code out of a loop";
  let description = [{
    Moves each op of the body that has no side effect, and uses only values from
    outside, in front of the loop. For a nest, list the inner loops first.

    An op that may divide by zero or reach outside a tensor moves only if it would
    have run anyway: the loop is provably not empty, and no call or assertion comes
    before the op in the body.
  }];
  let refuses = ["an op that is not a loop."];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "`to` $target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%a: i32, %n: index) {
      affine.for %i = 0 to %n {
        %square = arith.muli %a, %a : i32
        vector.print %square : i32
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    transform.graft.apply_licm to %loop : !op
  }];
}
