// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<1x4x4x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1x2x2x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d_nhwc_fhwc {target} ins(%a, %b : tensor<1x4x4x1xf32>, tensor<1x3x3x1xf32>)
      outs(%c : tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the fmr to be from 0 to 2, got 3}}
    transform.graft.structured.winograd_conv2d %t {fmr = 3 : i32} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x4x4x1xi32>, %b: tensor<1x3x3x1xi32>, %c: tensor<1x2x2x1xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d_nhwc_fhwc {target} ins(%a, %b : tensor<1x4x4x1xi32>, tensor<1x3x3x1xi32>)
      outs(%c : tensor<1x2x2x1xi32>) -> tensor<1x2x2x1xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected signed floats as elements, got 'tensor<1x4x4x1xi32>'}}
    transform.graft.structured.winograd_conv2d %t {fmr = 0 : i32} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x5x5x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1x2x2x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d_nhwc_fhwc {target, strides = dense<2> : tensor<2xi64>}
      ins(%a, %b : tensor<1x5x5x1xf32>, tensor<1x3x3x1xf32>) outs(%c : tensor<1x2x2x1xf32>)
      -> tensor<1x2x2x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected strides of 1, got dense<2> : tensor<2xi64>}}
    transform.graft.structured.winograd_conv2d %t {fmr = 0 : i32} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x4x4x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1x2x2x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d_nhwc_fhwc {target} ins(%a, %b : tensor<1x4x4x1xf32>, tensor<1x3x3x1xf32>)
      outs(%c : tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a filter with 5 taps in one or both directions, got 'tensor<1x3x3x1xf32>'}}
    transform.graft.structured.winograd_conv2d %t {fmr = 2 : i32} : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x4x4x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1x2x2x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d_nhwc_fhwc {target} ins(%a, %b : tensor<1x4x4x1xf32>, tensor<1x3x3x1xf32>)
      outs(%c : tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a Winograd transform, got 'linalg.conv_2d_nhwc_fhwc'}}
    transform.graft.structured.decompose_winograd_op %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?x?x1x1x1x1xf32>, %b: tensor<1x?x?x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.winograd_output_transform {target} fmr(F_2_3) ins(%a : tensor<?x?x1x1x1x1xf32>)
      outs(%b : tensor<1x?x?x1xf32>) -> tensor<1x?x?x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected matrices of a static height and width, got 'tensor<?x?x1x1x1x1xf32>'}}
    transform.graft.structured.decompose_winograd_op %t : (!op) -> !op
    transform.yield
  }
}
