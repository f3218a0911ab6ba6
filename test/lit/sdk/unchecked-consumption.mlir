// RUN: graft-opt %s --transform-interpreter=disable-expensive-checks --verify-diagnostics -o /dev/null

// The order of a consumed handle is checked even with the interpreter's checks off.
!op = !transform.any_op
// expected-note @below {{repeated target op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %twice = transform.merge_handles %f, %f : !op
    // expected-error @below {{a payload operation more than once}}
    transform.graft.test_consume_operand_each %twice : !op
    transform.yield
  }
}
