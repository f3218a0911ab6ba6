include "graft/Op.td"

def TakeAssumedBranchOp : Graft_EachOp<"graft.scf.take_assumed_branch", "::mlir::scf::IfOp",
    [Graft_ModifiesTarget]> {
  let summary = "Replaces a conditional with the branch that the schedule says is taken";
  let description = [{
    Replaces an `scf.if` with its `then` branch, or with `take_else_branch` its `else`
    branch. A branch that is left out counts as empty. That the branch is always the
    right one is the schedule's word, and no check is emitted.
  }];
  let refuses = ["a condition that provably selects the other branch."];
  let generates = ["arith"];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       OptionalAttr<UnitAttr>:$take_else_branch);
  let assemblyFormat = [{
    $target (`take_else_branch` $take_else_branch^)? attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%fits: i1, %a: memref<?xf32>, %i: index, %x: f32) {
      scf.if %fits {
        memref.store %x, %a[%i] : memref<?xf32>
      }
      return
    }
  }];
  let exampleSteps = [{
    %if = transform.structured.match ops{["scf.if"]} in %root : (!op) -> !op
    transform.graft.scf.take_assumed_branch %if : (!op) -> ()
  }];
}
