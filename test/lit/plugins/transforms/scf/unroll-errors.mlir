// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @too_large(%n: index) {
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to %n {
    vector.print %i : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    // expected-error @below {{expected a result of at most 100000 ops, got 1000000000 copies of 2}}
    transform.graft.loop.unroll %t {factor = 1000000000} : !op
    transform.yield
  }
}

// -----

func.func @loops(%n: index) {
  %step = arith.constant 4611686018427387904 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %n to %n step %step {
    vector.print %i : index
  } {target}
  // expected-note @below {{when applied to this op}}
  return {target}
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a step that fits in 64 bits when multiplied by 3}}
    // expected-error @below {{transform applied to the wrong op kind: expected 'scf.for' or 'affine.for', got 'func.return'}}
    transform.graft.loop.unroll %t {factor = 3} : !op
    transform.yield
  }
}

// -----

func.func @zero_factor() {
  // expected-note @below {{when applied to this op}}
  affine.for %i = 0 to 4 {}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    %zero = transform.param.constant 0 -> !transform.any_param
    // expected-error @below {{expected the factor to be positive, got 0}}
    transform.graft.loop.unroll %t params(factor = %zero : !transform.any_param) : !op
    transform.yield
  }
}
