include "graft/Op.td"

def BufferLoopHoistingOp : Graft_EachOp<"graft.bufferization.buffer_loop_hoisting",
    "::mlir::Operation *", [Graft_ModifiesTarget]> {
  let summary = "Moves allocations out of sequential loops";
  let description = [{
    Moves each `memref.alloc` and `memref.alloca` in the target out of the
    `scf.for`, `scf.while` and `affine.for` ops directly around it, as far as its
    sizes allow. A `memref.dealloc` in the same block moves behind those loops.

    A buffer stays where it is if it may outlive its iteration: if it is yielded,
    stored, used asynchronously or freed in another way, here or in a callee. A
    function with no body is assumed not to keep or free its arguments.
  }];
  let generates = ["arith"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
      affine.for %i = 0 to 8 {
        %t = memref.alloc() : memref<4xf32>
        memref.copy %a, %t : memref<4xf32> to memref<4xf32>
        memref.copy %t, %b : memref<4xf32> to memref<4xf32>
        memref.dealloc %t : memref<4xf32>
      }
      return
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.bufferization.buffer_loop_hoisting %f : !op
  }];
}
