// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f() {
  // expected-note @below {{when applied to this op}}
  %r = tensor.empty() : tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["tensor.empty"]} in %root : (!op) -> !op
    // expected-error @below {{wrong op kind: expected an op that implements LinalgOp, got 'tensor.empty'}}
    %0 = transform.graft.structured.generalize %t : (!op) -> !op
    transform.yield
  }
}
