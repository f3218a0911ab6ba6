// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.softmax {target} dimension(0) ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>)
      -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected two tensors or two buffers of one float type, got 'tensor<4xi32>' and 'tensor<4xi32>'}}
    transform.graft.structured.decompose_interface %t : (!op) -> !op
    transform.yield
  }
}
