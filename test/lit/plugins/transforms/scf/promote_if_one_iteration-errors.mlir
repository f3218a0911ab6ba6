// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%n: i128) {
  // expected-note @below {{when applied to this op}}
  scf.for %i = %n to %n step %n : i128 {
  } {target}
  // expected-note @below {{when applied to this op}}
  vector.print %n : i128 {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a counter of at most 64 bits}}
    // expected-error @below {{expected an op that implements LoopLikeOpInterface}}
    transform.graft.loop.promote_if_one_iteration %t : !op
    transform.yield
  }
}
