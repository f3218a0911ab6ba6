// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-test} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{did you mean 'transform.graft.test_reverse_payload_ops'?}}
    %r = transform.graft.test_revers_payload_op %root : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{did you mean 'transform.graft.test_retype'?}}
    "transform.graft.test_retyp"(%root) : (!op) -> ()
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{no loaded plugin has a twin of 'transform.apply_cse'}}
    transform.graft.apply_cse to %root : !op
    transform.yield
  }
}
