include "graft/Op.td"

def DecomposeInterfaceOp : Graft_EachOp<"graft.structured.decompose_interface",
    "::mlir::linalg::AggregatedOpInterface", [Graft_ConsumesTarget]> {
  let summary = "Replaces an op that stands for several, such as a softmax, with those";
  let description = [{
    The result holds the ops that now give the target's results. For a
    `linalg.softmax` on buffers it holds the last op that writes the output, and the
    maxima and sums are kept in a buffer that is freed after it.
  }];
  let refuses = [
    "a softmax whose operands are not both tensors or both buffers, of one float type that has a NaN.",
    "an op that fails to decompose itself.",
  ];
  let generates = ["arith", "linalg", "math", "memref", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: tensor<2x8xf32>) -> tensor<2x8xf32> {
      %r = linalg.softmax dimension(1) ins(%a : tensor<2x8xf32>) outs(%a : tensor<2x8xf32>)
        -> tensor<2x8xf32>
      return %r : tensor<2x8xf32>
    }
  }];
  let exampleSteps = [{
    %softmax = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    %division = transform.graft.structured.decompose_interface %softmax : (!op) -> !op
  }];
}

def ConvertToLoopsOp : Graft_EachOp<"graft.structured.convert_to_loops",
    "::mlir::TilingInterface", [Graft_ConsumesTarget]> {
  let summary = "Turns an op on buffers into a nest of `scf.for` loops";
  let description = [{
    The result holds the loops of each target, outermost first.
  }];
  let refuses = ["an op on tensors, and one with no scalar form, such as `linalg.softmax`."];
  let generates = ["affine", "arith", "memref", "scf"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$result);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: memref<4x8xf32>, %b: memref<4x8xf32>) {
      linalg.exp ins(%a : memref<4x8xf32>) outs(%b : memref<4x8xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %loops = transform.graft.structured.convert_to_loops %exp : (!op) -> !op
  }];
}
