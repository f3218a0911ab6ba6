include "graft/Op.td"

def HoistTransfersOp : Graft_EachOp<"graft.gpu.hoist_transfers", "::mlir::Operation *",
    [Graft_ModifiesTarget]> {
  let summary = "Keeps vectors in registers across a loop, without breaking its barriers";
  let description = [{
    Works on each `scf.for` inside the target, from the innermost out. A
    `vector.transfer_read` of one place in a buffer moves in front of the loop if
    nothing in the loop writes there. If one `vector.transfer_write` does, later in
    the body and with neither mask nor padding, the vector becomes an iteration
    argument and the write moves behind the loop. Pure ops that the loop does not
    change move in front of it too, and a loop that may not run gets a guard.

    No transfer leaves a loop that holds a `gpu.barrier`, unless its buffer is
    private to the thread. With `repeat_barriers` it may, and a new barrier keeps
    it on its side of the others: in front of the reads if one came before them in
    the body, and behind the writes if one came after. That suits the accumulator
    of a loop that stages its operands through workgroup memory.

    Transfers are matched by their memref and index values, so fold subviews and
    eliminate common subexpressions first. Distinct memref arguments are assumed
    not to overlap. Upstream's `structured.hoist_redundant_vector_transfers` moves
    writes past barriers.
  }];
  let generates = ["arith", "gpu", "scf"];
  let arguments = (ins TransformHandleTypeInterface:$target, UnitAttr:$repeat_barriers);
  let assemblyFormat = [{
    $target (`repeat_barriers` $repeat_barriers^)? attr-dict `:` type($target)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<4xf32>, %x: vector<4xf32>, %pad: f32) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      scf.for %k = %c0 to %c8 step %c1 {
        %old = vector.transfer_read %a[%c0], %pad {in_bounds = [true]} : memref<4xf32>, vector<4xf32>
        %new = arith.addf %old, %x : vector<4xf32>
        vector.transfer_write %new, %a[%c0] {in_bounds = [true]} : vector<4xf32>, memref<4xf32>
      }
      return
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.gpu.hoist_transfers %f : !op
  }];
}
