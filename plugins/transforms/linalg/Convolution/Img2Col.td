include "graft/Op.td"

def ConvertConv2DToImg2ColOp : Graft_EachOp<"graft.structured.convert_conv2d_to_img2col",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget]> {
  let summary = "Turns a 2-D convolution into a copy of its windows and a matrix product";
  let description = [{
    The target is a `conv_2d_nhwc_hwcf`, `conv_2d_nhwc_fhwc`, `conv_2d_nchw_fchw` or
    `depthwise_conv_2d_nhwc_hwc`. The results are the op that copies the windows,
    and the last of the new ops, which gives the product the output's shape.
  }];
  let refuses = [
    "another op, an op on buffers, and dilations other than 1.",
    "a loop whose extent is zero, or is static in no operand.",
  ];
  let generates = ["affine", "arith", "complex", "linalg", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$img2col_tensor,
                      TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type($target, results)";
  let examplePayload = [{
    func.func @f(%a: tensor<1x4x4x2xf32>, %w: tensor<2x2x2x5xf32>, %c: tensor<1x3x3x5xf32>)
        -> tensor<1x3x3x5xf32> {
      %r = linalg.conv_2d_nhwc_hwcf ins(%a, %w : tensor<1x4x4x2xf32>, tensor<2x2x2x5xf32>)
          outs(%c : tensor<1x3x3x5xf32>) -> tensor<1x3x3x5xf32>
      return %r : tensor<1x3x3x5xf32>
    }
  }];
  let exampleSteps = [{
    %conv = transform.structured.match ops{["linalg.conv_2d_nhwc_hwcf"]} in %root : (!op) -> !op
    %windows, %last = transform.graft.structured.convert_conv2d_to_img2col %conv
      : (!op) -> (!op, !op)
  }];
}
