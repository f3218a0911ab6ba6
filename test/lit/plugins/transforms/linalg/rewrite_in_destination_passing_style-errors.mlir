// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected 'tensor.from_elements', 'tensor.generate' or 'tensor.pad', got 'linalg.copy'}}
    %0 = transform.graft.structured.rewrite_in_destination_passing_style %t : (!op) -> !op
    transform.yield
  }
}
