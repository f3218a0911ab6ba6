// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-core} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.param.constant 12 -> !param
    %b = transform.param.constant 4 -> !param
    transform.graft.param.require_multiple %a of %b, "no good" : !param, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.param.constant 12 -> !param
    %b = transform.param.constant 5 -> !param
    // expected-error @below {{no good: expected a positive multiple of 5, got 12}}
    transform.graft.param.require_multiple %a of %b, "no good" : !param, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.param.constant 12 -> !param
    %b = transform.param.constant 0 -> !param
    // expected-error @below {{no good}}
    transform.graft.param.require_multiple %a of %b, "no good" : !param, !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.param.constant "a" -> !param
    %b = transform.param.constant 1 -> !param
    // expected-error @below {{no good}}
    transform.graft.param.require_multiple %a of %b, "no good" : !param, !param
    transform.yield
  }
}
