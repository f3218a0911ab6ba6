include "graft/Op.td"

def PromoteIfOneIterationOp : Graft_EachOp<"graft.loop.promote_if_one_iteration",
    "::mlir::LoopLikeOpInterface", [Graft_ConsumesTarget]> {
  let summary = "Replaces a loop that runs once with its body";
  let description = [{
    Replaces an `scf.for` or `scf.forall` that provably runs once with its body, and
    an `scf.for` that provably never runs with its initial values. The parallel
    inserts of a forall become `tensor.insert_slice` ops, each into the result of the
    one before it on the same shared tensor. Any other loop of MLIR's stays as it is.
  }];
  let refuses = [
    "an op that is not a loop.",
    "an `scf.for` whose step is not positive, or whose counter has more than 64 bits.",
    "a forall that combines its results with another op than `tensor.parallel_insert_slice`.",
    "an op in a loop or a branch whose result an affine op needs as a symbol."
  ];
  let generates = ["arith", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f() {
      scf.forall (%i) in (1) {
        vector.print %i : index
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.graft.loop.promote_if_one_iteration %loop : !op
  }];
}
