// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-scf} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @loops(%n: index, %wide: i128) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %n step %c1 {}
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %n step %c0 {}
  // expected-note @below {{when applied to this op}}
  scf.for %i = %wide to %wide step %wide : i128 {}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{expected an iteration to peel, got a loop with whole steps only}}
    // expected-error @below {{expected a positive step, got 0}}
    // expected-error @below {{expected a counter of at most 64 bits, got 'i128'}}
    %main, %rest = transform.graft.loop.peel %t {fail_if_already_divisible = true}
      : (!transform.op<"scf.for">) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @one_iteration() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-note @below {{when applied to this op}}
  scf.for %i = %c0 to %c1 step %c1 {}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{got a loop with at most one}}
    %main, %rest = transform.graft.loop.peel %t {peel_front = true, fail_if_already_divisible = true}
      : (!transform.op<"scf.for">) -> (!op, !op)
    transform.yield
  }
}
