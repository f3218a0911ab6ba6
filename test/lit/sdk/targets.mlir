// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-test} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

// Every refusal is reported, and the other targets still run.
!op = !transform.any_op
// expected-note @below {{when applied to this op}}
func.func private @f()
func.func private @g() attributes {target_me}
// expected-note @below {{when applied to this op}}
func.func private @h()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected the attribute 'target_me'}}
    %r = transform.graft.test_mixed_success_and_silenceable %f : (!op) -> !op
    transform.yield
  }
}

// -----

// A refused target adds nothing to the results.
!op = !transform.any_op
func.func private @f()
func.func private @g() attributes {target_me}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.sequence %root : !op failures(suppress) {
    ^bb0(%same: !op):
      %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
      %r = transform.graft.test_mixed_success_and_silenceable %f : (!op) -> !op
      // expected-remark @below {{1}}
      transform.graft.test_print_number_of_associated_payload_ir_ops %r : !op
    }
    transform.yield
  }
}

// -----

// A definite failure stops at once, and gets the note too.
!op = !transform.any_op
// expected-note @below {{when applied to this op}}
func.func private @f() attributes {fail_me}
func.func private @g() attributes {fail_me}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{told to fail}}
    %r = transform.graft.test_mixed_success_and_silenceable %f : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f() {
  // expected-note @below {{when applied to this op}}
  %c = arith.constant 1 : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %c = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    // expected-error @below {{transform applied to the wrong op kind: expected 'func.func', got 'arith.constant'}}
    %r = transform.graft.test_erase_next_function %c : (!op) -> !op
    transform.yield
  }
}

// -----

// A target that an earlier one erased is never touched.
!op = !transform.any_op
func.func private @f()
// expected-note @below {{when applied to this op}}
func.func private @g()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{the target was erased along with an earlier one}}
    %r = transform.graft.test_erase_next_function %f : (!op) -> !op
    transform.yield
  }
}

// -----

// A descendant may be consumed before its ancestor.
!op = !transform.any_op
func.func @f() {
  scf.execute_region {
    scf.execute_region {
      scf.yield
    }
    scf.yield
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %inner_first = transform.structured.match ops{["scf.execute_region"]} in %root : (!op) -> !op
    transform.graft.test_consume_operand_each %inner_first : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f() {
  // expected-note @below {{ancestor payload op}}
  scf.execute_region {
    // expected-note @below {{descendant payload op}}
    scf.execute_region {
      scf.yield
    }
    scf.yield
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %inner_first = transform.structured.match ops{["scf.execute_region"]} in %root : (!op) -> !op
    %outer_first = transform.graft.test_reverse_payload_ops %inner_first : (!op) -> !op
    // expected-error @below {{consumes a handle pointing to an ancestor payload operation before its descendant}}
    transform.graft.test_consume_operand_each %outer_first : !op
    transform.yield
  }
}
