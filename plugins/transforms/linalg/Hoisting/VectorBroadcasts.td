include "graft/Op.td"

def HoistRedundantVectorBroadcastsOp
    : Graft_EachOp<"graft.structured.hoist_redundant_vector_broadcasts",
                   "::mlir::Operation *", [Graft_ConsumesTarget]> {
  let summary = "Makes a loop carry a vector's part in place of its broadcast";
  let description = [{
    Works on the loops in the target, from the innermost out. Pure ops that a
    loop does not change move in front of it. An `scf.for` that yields a
    `vector.broadcast`, and in the next iteration only extracts the source again,
    then carries that source: the `vector.extract` moves in front of the loop and
    the broadcast behind it. If the loop may not run, an `arith.select` keeps
    the initial vector for that case. The result is the target.
  }];
  let generates = ["arith", "vector"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: vector<1x4xf32>) -> vector<1x4xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %r = scf.for %k = %c0 to %c8 step %c1 iter_args(%v = %a) -> vector<1x4xf32> {
        %row = vector.extract %v[0] : vector<4xf32> from vector<1x4xf32>
        %new = arith.mulf %row, %row : vector<4xf32>
        %wide = vector.broadcast %new : vector<4xf32> to vector<1x4xf32>
        scf.yield %wide : vector<1x4xf32>
      }
      return %r : vector<1x4xf32>
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %same = transform.graft.structured.hoist_redundant_vector_broadcasts %f : (!op) -> !op
  }];
}
