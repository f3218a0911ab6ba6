// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-core} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
// expected-remark @below {{through the cast}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %typed = transform.graft.cast %f : !op to !transform.op<"func.func">
    transform.debug.emit_remark_at %typed, "through the cast" : !transform.op<"func.func">
    transform.yield
  }
}

// -----

!op = !transform.any_op
// expected-note @below {{payload operation}}
// expected-note @below {{when applied to this op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{incompatible payload operation name}}
    %typed = transform.graft.cast %f : !op to !transform.op<"scf.for">
    transform.yield
  }
}
