// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<3xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<3xi32>) outs(%a : tensor<3xi32>) -> tensor<3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a 2-D convolution or pooling op with a 1-D form, got 'linalg.copy'}}
    %0 = transform.graft.structured.decompose %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<1x1xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.conv_2d ins(%a, %a : memref<1x1xf32>, memref<1x1xf32>) outs(%a : memref<1x1xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_2d"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op on tensors, got one on buffers}}
    %0 = transform.graft.structured.decompose %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x4xf32>, %b: tensor<1x2xf32>, %c: tensor<1x0xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d ins(%a, %b : tensor<1x4xf32>, tensor<1x2xf32>)
      outs(%c : tensor<1x0xf32>) -> tensor<1x0xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_2d"]} in %root : (!op) -> !op
    // expected-error @below {{expected no extent of zero, got 'tensor<1x0xf32>'}}
    %0 = transform.graft.structured.decompose %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3x3xf32>, %b: tensor<1x3xf32>, %c: tensor<3x1xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_2d ins(%a, %b : tensor<3x3xf32>, tensor<1x3xf32>)
      outs(%c : tensor<3x1xf32>) -> tensor<3x1xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.conv_2d"]} in %root : (!op) -> !op
    // expected-error @below {{expected a window and an output that are both 1 high or both 1 wide, got 'tensor<1x3xf32>' and 'tensor<3x1xf32>'}}
    %0 = transform.graft.structured.decompose %t : (!op) -> !op
    transform.yield
  }
}
