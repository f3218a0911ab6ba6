include "graft/Op.td"

def EliminateEmptyTensorsOp : Graft_EachOp<"graft.bufferization.eliminate_empty_tensors",
    "::mlir::Operation *", [Graft_ModifiesTarget]> {
  let summary = "Computes a slice in its destination, in place of an empty tensor";
  let description = [{
    Where a value that starts as a `tensor.empty` is inserted into another tensor,
    it starts as that part of the other tensor instead, so that bufferization needs
    no buffer for it. Applies to all the ops in the target.
  }];
  let refuses = ["a target that One-Shot Bufferize cannot analyze."];
  let generates = ["bufferization", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let examplePayload = [{
    func.func @f(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
      %e = tensor.empty() : tensor<4xf32>
      %part = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
      %r = tensor.insert_slice %part into %t[2] [4] [1] : tensor<4xf32> into tensor<8xf32>
      return %r : tensor<8xf32>
    }
  }];
  let exampleSteps = [{
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.bufferization.eliminate_empty_tensors %f : !op
  }];
}

def EmptyTensorToAllocTensorOp : Graft_EachOp<"graft.bufferization.empty_tensor_to_alloc_tensor",
    "::mlir::tensor::EmptyOp", [Graft_ConsumesTarget]> {
  let summary = "Turns a tensor.empty into a bufferization.alloc_tensor";
  let description = [{
    The new op has the same type and sizes, and bufferizes to an allocation of its
    own. The result holds the new ops.
  }];
  let refuses = ["an op that is no `tensor.empty`."];
  let generates = ["bufferization"];
  let arguments = (ins Transform_ConcreteOpType<"tensor.empty">:$target);
  let results = (outs Transform_ConcreteOpType<"bufferization.alloc_tensor">:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%n: index) -> tensor<?xf32> {
      %e = tensor.empty(%n) : tensor<?xf32>
      return %e : tensor<?xf32>
    }
  }];
  let exampleSteps = [{
    %e = transform.structured.match ops{["tensor.empty"]} in %root
      : (!op) -> !transform.op<"tensor.empty">
    %a = transform.graft.bufferization.empty_tensor_to_alloc_tensor %e
      : (!transform.op<"tensor.empty">) -> !transform.op<"bufferization.alloc_tensor">
  }];
}
