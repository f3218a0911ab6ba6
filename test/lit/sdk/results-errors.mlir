// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-test} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
// expected-note @below {{when applied to this op}}
func.func private @f()
func.func private @never_reached()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected to produce 3 results (actually produced 1)}}
    %r:3 = transform.graft.test_wrong_number_of_results %f : (!op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
// expected-note @below {{when applied to this op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected to produce 1 results (actually produced 2)}}
    %r = transform.graft.test_wrong_number_of_multi_results %f : (!op) -> !op
    transform.yield
  }
}

// -----

// A definite failure cannot be suppressed.
!op = !transform.any_op
// expected-note @below {{when applied to this op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.sequence %root : !op failures(suppress) {
    ^bb0(%same: !op):
      %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
      // expected-error @below {{produces both null and non null results}}
      %r:2 = transform.graft.test_mixed_null_and_non_null_results %f : (!op) -> (!op, !op)
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
// expected-note @below {{when applied to this op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{produces both null and non null results}}
    %r:2 = transform.graft.test_produce_transform_param_or_forward_operand %f
      {second_result_is_null} : (!op) -> (!op, !param)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
// expected-note @below {{when applied to this op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected to produce an Operation * for result #0}}
    %r:2 = transform.graft.test_produce_transform_param_or_forward_operand %f
      {first_result_is_param} : (!op) -> (!op, !param)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
// expected-note @below {{when applied to this op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected to produce an Attribute for result #1}}
    %r:2 = transform.graft.test_produce_transform_param_or_forward_operand %f
      {second_result_is_handle} : (!op) -> (!op, !param)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
// expected-note @below {{when applied to this op}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected to produce a Value for result #0}}
    %r:2 = transform.graft.test_produce_transform_param_or_forward_operand %f
      : (!op) -> (!transform.any_value, !param)
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected the type of the parameter attribute ('i32') to match the parameter type ('i64')}}
    %p = transform.graft.test_produce_integer_param_with_type i32 : !transform.param<i64>
    transform.yield
  }
}
