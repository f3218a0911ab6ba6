include "graft/Op.td"

def HoistSubsetsOp : Graft_EachOp<"graft.loop.hoist_loop_invariant_subsets",
    "::mlir::LoopLikeOpInterface", [Graft_ModifiesTarget]> {
  let summary = "Carries a slice of a tensor through a loop, in place of the tensor";
  let description = [{
    Finds each extraction from a carried tensor that a later insertion puts back in the
    same place, where that place is the same in all iterations and no other op touches
    it. The extraction moves before the loop, the insertion after it, and the loop
    carries the slice or vector. The handle follows the new loop. For a nest, list the
    inner loops first. Only `scf.for` and `affine.for` are changed.

    A pair of transfers must have the same permutation map and mask. Lanes that are
    masked off or out of bounds get their padding again in each iteration. If the loop
    may be empty and the place may be out of bounds, an `scf.for` goes into an `scf.if`
    with the hoisted ops, and an `affine.for` keeps them.
  }];
  let refuses = ["an op that is not a loop."];
  let generates = ["arith", "scf", "tensor", "vector"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%a: tensor<8xf32>, %from: index, %to: index, %by: index) -> tensor<8xf32> {
      %r = scf.for %i = %from to %to step %by iter_args(%t = %a) -> tensor<8xf32> {
        %half = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
        %twice = arith.addf %half, %half : tensor<4xf32>
        %next = tensor.insert_slice %twice into %t[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
        scf.yield %next : tensor<8xf32>
      }
      return %r : tensor<8xf32>
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.graft.loop.hoist_loop_invariant_subsets %loop : !op
  }];
}
