// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %none = transform.graft.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected a handle to exactly one op, got 0}}
    %0 = transform.graft.structured.match in %none : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%x: f32) {
  // expected-note @below {{when applied to this op}}
  %a = arith.addf %x, %x : f32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected one operand type, or 2 for 'arith.addf', got 3}}
    %0 = transform.graft.structured.match ops{["arith.addf"]} filter_operand_types = [f32, f32, f32]
      in %root : (!op) -> !op
    transform.yield
  }
}
