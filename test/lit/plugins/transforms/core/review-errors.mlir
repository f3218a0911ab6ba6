// RUN: graft-opt %s --split-input-file --graft-interpreter=strict=true --verify-diagnostics -o /dev/null

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-warning @below {{no op is named 'linalg.matmull', so this name matches nothing; did you mean 'linalg.matmul'?}}
    %m = transform.structured.match ops{["linalg.fill", "linalg.matmull"]} in %root : (!op) -> !op
    // expected-warning @below {{did you mean 'scf.for'?}}
    %p = transform.get_parent_op %m {op_name = "sfc.for"} : (!op) -> !op
    // expected-warning @below {{did you mean 'builtin.module'?}}
    transform.match.operation_name %root ["builtin.module", "builtin.modul"] : !op
    // No op of this dialect has been seen, and none needs to be.
    %t = transform.structured.match ops{["tosa.add"]} in %root : (!op) -> !op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // expected-error @below {{expected a transform op as a step, got 'arith.constant'}}
    %c = arith.constant 1 : i32
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @any(%op: !op {transform.readonly}) -> !op {
    transform.yield %op : !op
  }
  transform.named_sequence @again(%op: !op {transform.consumed}) {
    // expected-error @below {{the sequence @again is called while it runs}}
    %r = transform.foreach_match restrict_root in %op @any -> @again : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.include @again failures(propagate) (%root) : (!op) -> ()
    transform.yield
  }
}

// -----

// Twins, steps that need none, and steps that only hold or call other steps, are strict enough.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @unreached(%op: !op {transform.consumed}) {
    transform.affine.simplify_min_max_affine_ops %op : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.foreach %m : !op {
    ^bb0(%one: !op):
      %g = transform.structured.generalize %one : (!op) -> !op
      transform.apply_cse to %g : !op
      transform.apply_dce to %g : !op
      transform.annotate %g "seen" : !op
      // expected-error @below {{'transform.apply_registered_pass' changes the payload and has no twin}}
      transform.apply_registered_pass "cse" to %g : (!op) -> !op
    }
    transform.yield
  }
}
