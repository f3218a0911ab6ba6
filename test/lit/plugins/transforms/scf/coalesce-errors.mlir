// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to 4 {
    vector.print %i : index
  } {target}
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
    }
  } {target}
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to 4 {
    %s = affine.for %j = 0 to 4 iter_args(%inner = %n) -> index {
      affine.yield %j : index
    }
  } {target}
  // expected-note @below {{when applied to this op}}
  %r = affine.for %i = 0 to 4 iter_args(%outer = %n) -> index {
    %s = affine.for %j = 0 to 4 iter_args(%inner = %outer) -> index {
      %next = arith.addi %inner, %outer : index
      affine.yield %next : index
    }
    affine.yield %s : index
  } {target}
  // expected-note @below {{when applied to this op}}
  affine.for %i = 1 to 4 {
    affine.for %j = 0 to 4 {
    }
  } {target}
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to 4294967296 {
    affine.for %j = 0 to 4294967296 {
    }
  } {target}
  // expected-note @below {{when applied to this op}}
  return {target}
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected two nested loops to merge, got a body that is not just one loop}}
    // expected-error @below {{got an inner bound that changes with the outer loop}}
    // expected-error @below {{got values that only one of them carries}}
    // expected-error @below {{got an inner body that reads what the outer loop carries}}
    // expected-error @below {{got an 'affine.for' that does not count from 0 by 1}}
    // expected-error @below {{expected a number of iterations that fits in 64 bits}}
    // expected-error @below {{expected 'scf.for' or 'affine.for', got 'func.return'}}
    %loop = transform.graft.loop.coalesce %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%n: index, %parts: index) {
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to %parts {
    affine.for %j = 0 to affine_map<()[n, parts] -> (n floordiv parts)>()[%n, %parts] {
    }
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{got an inner bound that may divide by zero, in a loop that may not run}}
    %one = transform.graft.loop.coalesce %t : (!op) -> !op
    transform.yield
  }
}
