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

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{did you mean 'transform.structured.generalize'?}}
    %r = transform.structured.generalise %root : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{no loaded plugin has an op of this name or a similar one}}
    transform.strangers.micro_kernel %root : !op
    transform.yield
  }
}
