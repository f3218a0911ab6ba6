// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4x4xi32>, %b: tensor<4x4xi32>, %c: tensor<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.matmul {target} ins(%a, %b : tensor<4x4xi32>, tensor<4x4xi32>)
      outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a 2-D convolution with an img2col form, got 'linalg.matmul'}}
    transform.graft.structured.convert_conv2d_to_img2col %t : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x4x4x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1x?x2x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d_nhwc_fhwc {target} ins(%a, %b : tensor<1x4x4x1xf32>, tensor<1x3x3x1xf32>)
      outs(%c : tensor<1x?x2x1xf32>) -> tensor<1x?x2x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a static extent above zero for loop 1, got a dynamic one}}
    transform.graft.structured.convert_conv2d_to_img2col %t : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<0x4x4x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<0x2x2x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d_nhwc_fhwc {target} ins(%a, %b : tensor<0x4x4x1xf32>, tensor<1x3x3x1xf32>)
      outs(%c : tensor<0x2x2x1xf32>) -> tensor<0x2x2x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a static extent above zero for loop 0, got 0}}
    transform.graft.structured.convert_conv2d_to_img2col %t : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x6x6x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1x2x2x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d_nhwc_fhwc {target, dilations = dense<2> : tensor<2xi64>}
      ins(%a, %b : tensor<1x6x6x1xf32>, tensor<1x3x3x1xf32>) outs(%c : tensor<1x2x2x1xf32>)
      -> tensor<1x2x2x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected dilations of 1, got dense<2> : tensor<2xi64>}}
    transform.graft.structured.convert_conv2d_to_img2col %t : (!op) -> (!op, !op)
    transform.yield
  }
}
