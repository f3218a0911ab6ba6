include "graft/Op.td"

def AssignBuffersOp : Graft_EachOp<"graft.structured.assign_buffers", "::mlir::func::FuncOp",
    [Graft_ConsumesTarget]> {
  let summary = "Bufferizes the straight-line ops of a function, computing each tensor where it is wanted";
  let description = [{
    Takes Linalg ops, constants, reshapes, slices, `tensor.concat`, accesses to
    elements and `bufferization.materialize_in_destination`, outside regions. An op
    updates its init in place if nothing reads that later. Otherwise it writes
    straight to the `restrict` argument or the part of a concatenation that
    receives its result, or else to a new buffer. Copies are `linalg.copy`.

    Other ops keep their tensors, through `bufferization.to_tensor` and
    `to_buffer`, for one-shot bufferization to finish. So do functions of several
    blocks. The time is linear in the size of the function.
  }];
  let refuses = ["a function outside a module."];
  let generates = ["affine", "arith", "bufferization", "linalg", "memref"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$function);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%x: f32, %out: memref<8xf32>) {
      %e = tensor.empty() : tensor<2x4xf32>
      %t = linalg.fill ins(%x : f32) outs(%e : tensor<2x4xf32>) -> tensor<2x4xf32>
      %r = tensor.collapse_shape %t [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
      bufferization.materialize_in_destination %r in restrict writable %out
        : (tensor<8xf32>, memref<8xf32>) -> ()
      return
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %done = transform.graft.structured.assign_buffers %f : (!op) -> !op
  }];
}
