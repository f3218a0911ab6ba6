include "graft/Op.td"

def HoistRedundantVectorTransfersOp
    : Graft_EachOp<"graft.structured.hoist_redundant_vector_transfers",
                   "::mlir::func::FuncOp", [Graft_ConsumesTarget]> {
  let summary = "Keeps a vector in registers across a loop that reads and writes it in place";
  let description = [{
    Works on the loops of a function, from the innermost out. Pure ops that a
    loop does not change move in front of it. Then, in an `scf.for` or an
    `affine.for`, so does a `vector.transfer_read` of one place in a buffer that
    the loop does not write. If a later `vector.transfer_write` stores an update
    of that vector in the same place and under the same mask, and nothing else in
    the loop touches the place, the loop carries the vector and the write moves
    behind it. Such a pair stays if its buffer is a view, or has one.

    A call, a `gpu.barrier` or an op of unknown effects holds a transfer in the
    loop, unless the buffer is an allocation that no other code or thread can
    reach. Lanes that are masked off or out of bounds keep their padding in every
    iteration. A loop that may not run is put in an `scf.if`, which the transfers
    do not leave; with `verify_non_zero_trip` it keeps them instead.

    The result is the function. Distinct memref arguments are assumed not to
    overlap.
  }];
  let generates = ["affine", "arith", "memref", "scf", "vector"];
  let arguments = (ins TransformHandleTypeInterface:$target, UnitAttr:$verify_non_zero_trip);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: memref<4xf32>, %x: vector<4xf32>, %pad: f32) {
      %c0 = arith.constant 0 : index
      affine.for %k = 0 to 8 {
        %old = vector.transfer_read %a[%c0], %pad : memref<4xf32>, vector<4xf32>
        %new = arith.mulf %old, %x : vector<4xf32>
        vector.transfer_write %new, %a[%c0] : vector<4xf32>, memref<4xf32>
      }
      return
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %same = transform.graft.structured.hoist_redundant_vector_transfers %f : (!op) -> !op
  }];
}
