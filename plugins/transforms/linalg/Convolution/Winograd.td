include "graft/Op.td"

def WinogradConv2DOp : Graft_EachOp<"graft.structured.winograd_conv2d",
    "::mlir::linalg::Conv2DNhwcFhwcOp", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Computes a `conv_2d_nhwc_fhwc` by Winograd's minimal filtering";
  let description = [{
    The filter and the input are transformed, multiplied in a batch, and
    transformed back. `fmr` is 0 for F(2, 3), 1 for F(4, 3) and 2 for F(2, 5), where
    F(m, r) makes tiles of m outputs with a filter of r taps. The result is the last
    of the new ops. Inputs of another type than the init are converted first.

    The algorithm rounds in other places than the convolution does, and an infinity
    or a NaN reaches all the outputs of its tile.
  }];
  let refuses = [
    "an op on buffers, or on other elements than floats.",
    "a loop whose extent is zero, or is static in no operand.",
    "strides or dilations other than 1.",
    "a filter that is not r x r, r x 1 or 1 x r.",
  ];
  let generates = ["arith", "linalg", "tensor"];
  let paramNames = ["fmr"];
  let arguments = !con((ins TransformHandleTypeInterface:$target, OptionalAttr<I32Attr>:$fmr),
                       Graft_Params);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names, type($params))
    attr-dict `:` functional-type($target, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<1x4x4x2xf32>, %w: tensor<5x3x3x2xf32>, %c: tensor<1x2x2x5xf32>)
        -> tensor<1x2x2x5xf32> {
      %r = linalg.conv_2d_nhwc_fhwc ins(%a, %w : tensor<1x4x4x2xf32>, tensor<5x3x3x2xf32>)
          outs(%c : tensor<1x2x2x5xf32>) -> tensor<1x2x2x5xf32>
      return %r : tensor<1x2x2x5xf32>
    }
  }];
  let exampleSteps = [{
    %conv = transform.structured.match ops{["linalg.conv_2d_nhwc_fhwc"]} in %root : (!op) -> !op
    %last = transform.graft.structured.winograd_conv2d %conv {fmr = 0 : i32} : (!op) -> !op
  }];
}

def DecomposeWinogradOp : Graft_EachOp<"graft.structured.decompose_winograd_op",
    "::mlir::Operation *", [Graft_ConsumesTarget]> {
  let summary = "Turns a Winograd transform into loops over small matmuls";
  let description = [{
    The target is a `linalg.winograd_filter_transform`, `winograd_input_transform` or
    `winograd_output_transform`. The result is the outermost loop. The numbers of
    images, channels, filters and tiles may be dynamic. The constant matrices have
    the precision of the elements, where upstream's have at most that of `f32`.
  }];
  let refuses = [
    "another op, and one on other elements than floats of one type.",
    "a filter or a transformed tile whose height or width is dynamic.",
  ];
  let generates = ["affine", "arith", "linalg", "scf", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type($target, results)";
  let examplePayload = [{
    func.func @f(%w: tensor<5x3x1x2xf32>, %u: tensor<4x1x2x5xf32>) -> tensor<4x1x2x5xf32> {
      %r = linalg.winograd_filter_transform fmr(F_2_3) ins(%w : tensor<5x3x1x2xf32>)
          outs(%u : tensor<4x1x2x5xf32>) -> tensor<4x1x2x5xf32>
      return %r : tensor<4x1x2x5xf32>
    }
  }];
  let exampleSteps = [{
    %filter = transform.structured.match ops{["linalg.winograd_filter_transform"]} in %root
      : (!op) -> !op
    %loop = transform.graft.structured.decompose_winograd_op %filter : (!op) -> !op
  }];
}
