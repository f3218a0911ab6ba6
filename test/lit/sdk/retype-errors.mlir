// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-test} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
func.func @f() {
  // expected-note @below {{when applied to this op}}
  %c = arith.constant 1 : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %c = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    // expected-error @below {{expected types that suit the op, but 'arith.constant' op failed to verify}}
    %r = transform.graft.test_retype %c to [f32] : (!op) -> !op
    transform.yield
  }
}
