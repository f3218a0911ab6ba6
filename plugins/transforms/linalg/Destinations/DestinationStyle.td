include "graft/Op.td"

def RewriteInDestinationPassingStyleOp
    : Graft_EachOp<"graft.structured.rewrite_in_destination_passing_style",
                   "::mlir::Operation *", [Graft_ConsumesTarget]> {
  let summary = "Makes an op that creates a tensor write into a `tensor.empty`";
  let description = [{
    The result holds the last of the new ops:

    - A `tensor.from_elements` becomes a chain of `tensor.insert` ops.
    - A `tensor.generate` becomes a `linalg.generic`.
    - A `tensor.pad` becomes a `linalg.fill` or a generic, and then a
      `tensor.insert_slice` of its source. A body that may trap or have an effect
      still runs on the padding alone. A `nofold` pad that adds nothing becomes a
      `linalg.copy` into a `bufferization.alloc_tensor`.
  }];
  let refuses = ["any other op, and one whose new form would not be valid."];
  let generates = ["affine", "arith", "bufferization", "linalg", "scf", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type($target, results)";
  let examplePayload = [{
    func.func @f(%a: tensor<3xf32>, %zero: f32) -> tensor<4xf32> {
      %r = tensor.pad %a low[1] high[0] {
      ^bb0(%i: index):
        tensor.yield %zero : f32
      } : tensor<3xf32> to tensor<4xf32>
      return %r : tensor<4xf32>
    }
  }];
  let exampleSteps = [{
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    %insert = transform.graft.structured.rewrite_in_destination_passing_style %pad
      : (!op) -> !op
  }];
}
