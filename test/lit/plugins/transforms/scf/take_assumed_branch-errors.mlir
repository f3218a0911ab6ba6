// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %never = arith.cmpi slt, %c1, %c0 : index
  // expected-note @below {{when applied to this op}}
  scf.if %never {
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a condition that can be true, got one that never is}}
    transform.graft.scf.take_assumed_branch %t : (!op) -> ()
    transform.yield
  }
}
