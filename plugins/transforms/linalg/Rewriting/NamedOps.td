include "graft/Op.td"

def GeneralizeOp : Graft_EachOp<"graft.structured.generalize",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget]> {
  let summary = "Turns a named Linalg op into a `linalg.generic`";
  let description = [{
    The result is the generic op. A target that is one already stays as it is.
  }];
  let refuses = ["an op that MLIR has no generic form for."];
  let generates = ["linalg"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target attr-dict `:`
    custom<SemiFunctionType>(type($target), type($transformed), "false")
  }];
  let examplePayload = [{
    func.func @exp(%a: memref<4xf32>, %b: memref<4xf32>) {
      linalg.exp ins(%a : memref<4xf32>) outs(%b : memref<4xf32>)
      return
    }
  }];
  let exampleSteps = [{
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %generic = transform.graft.structured.generalize %exp : (!op) -> !op
  }];
}

def DecomposeOp : Graft_EachOp<"graft.structured.decompose",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget]> {
  let summary = "Turns a 2-D convolution of one row or column into a 1-D one";
  let description = [{
    The window and the output must both have a height of 1, or else a width of 1.
    The input may be larger there. The result is the 1-D op.

    The target is a `conv_2d`, `conv_2d_nhwc_hwcf`, `conv_2d_nchw_fchw`,
    `depthwise_conv_2d_nhwc_hwc`, or a 2-D pooling op.
  }];
  let refuses = [
    "another op, an op on buffers, and one with an extent of zero.",
    "a window and an output that share no static extent of 1.",
  ];
  let generates = ["arith", "linalg", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @row(%a: tensor<1x6xf32>, %w: tensor<1x3xf32>, %c: tensor<1x4xf32>)
        -> tensor<1x4xf32> {
      %r = linalg.conv_2d ins(%a, %w : tensor<1x6xf32>, tensor<1x3xf32>)
                          outs(%c : tensor<1x4xf32>) -> tensor<1x4xf32>
      return %r : tensor<1x4xf32>
    }
  }];
  let exampleSteps = [{
    %conv = transform.structured.match ops{["linalg.conv_2d"]} in %root : (!op) -> !op
    %line = transform.graft.structured.decompose %conv : (!op) -> !op
  }];
}
