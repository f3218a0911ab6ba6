// RUN: graft-run %s --entry=mixed --config=reference --graft-interpreter --check
// RUN: graft-run %s --entry=wide --config=reference --graft-interpreter --check
// RUN: graft-run %s --entry=wide_five --config=reference --graft-interpreter --check

// The transforms keep the precision in which the convolution multiplies.

func.func @mixed(%a: tensor<1x8x8x2xf16>, %w: tensor<2x3x3x2xbf16>, %c: tensor<1x6x6x2xf32>)
    -> tensor<1x6x6x2xf32> {
  %r = linalg.conv_2d_nhwc_fhwc {three} ins(%a, %w : tensor<1x8x8x2xf16>, tensor<2x3x3x2xbf16>)
    outs(%c : tensor<1x6x6x2xf32>) -> tensor<1x6x6x2xf32>
  return %r : tensor<1x6x6x2xf32>
}

func.func @wide(%a: tensor<1x8x8x2xf64>, %w: tensor<2x3x3x2xf64>, %c: tensor<1x6x6x2xf64>)
    -> tensor<1x6x6x2xf64> {
  %r = linalg.conv_2d_nhwc_fhwc {three} ins(%a, %w : tensor<1x8x8x2xf64>, tensor<2x3x3x2xf64>)
    outs(%c : tensor<1x6x6x2xf64>) -> tensor<1x6x6x2xf64>
  return %r : tensor<1x6x6x2xf64>
}

func.func @wide_five(%a: tensor<1x8x8x2xf64>, %w: tensor<2x5x5x2xf64>, %c: tensor<1x4x4x2xf64>)
    -> tensor<1x4x4x2xf64> {
  %r = linalg.conv_2d_nhwc_fhwc {five} ins(%a, %w : tensor<1x8x8x2xf64>, tensor<2x5x5x2xf64>)
    outs(%c : tensor<1x4x4x2xf64>) -> tensor<1x4x4x2xf64>
  return %r : tensor<1x4x4x2xf64>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %three = transform.structured.match attributes {three} in %root : (!op) -> !op
    transform.graft.structured.winograd_conv2d %three {fmr = 1 : i32} : (!op) -> !op
    %five = transform.structured.match attributes {five} in %root : (!op) -> !op
    transform.graft.structured.winograd_conv2d %five {fmr = 2 : i32} : (!op) -> !op
    %parts = transform.structured.match ops{["linalg.winograd_filter_transform",
      "linalg.winograd_input_transform", "linalg.winograd_output_transform"]} in %root
      : (!op) -> !op
    transform.graft.structured.decompose_winograd_op %parts : (!op) -> !op
    transform.yield
  }
}
