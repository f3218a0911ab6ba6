include "graft/Op.td"

def EraseDeadAllocAndStoresOp : Graft_EachOp<"graft.memref.erase_dead_alloc_and_stores",
    "::mlir::Operation *", [Graft_ModifiesTarget]> {
  let summary = "Forwards vector writes to reads, and erases what is never read";
  let description = [{
    Within the target, and in this order: a `vector.transfer_read` takes the
    vector of the write that it would read back; a `vector.transfer_write` that a
    later one overwrites is erased; and a `memref.alloc` or `memref.alloca` that is
    only written is erased, with its views, stores and deallocations.

    Nothing is forwarded or erased across a call, a barrier or an access under
    another name that may reach the buffer.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` functional-type($target, results)";
  let examplePayload = [{
    func.func @f(%v: vector<4xf32>, %i: index, %pad: f32) -> vector<4xf32> {
      %t = memref.alloc() : memref<8xf32>
      vector.transfer_write %v, %t[%i] {in_bounds = [true]} : vector<4xf32>, memref<8xf32>
      %r = vector.transfer_read %t[%i], %pad {in_bounds = [true]} : memref<8xf32>, vector<4xf32>
      return %r : vector<4xf32>
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.memref.erase_dead_alloc_and_stores %f : (!op) -> ()
  }];
}
