// RUN: graft-opt %s --graft-check-schedule --split-input-file --verify-diagnostics

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @used_again(%op: !op {transform.consumed}) -> !op {
    // expected-note @below {{consumed here}}
    %new = transform.structured.generalize %op : (!op) -> !op
    transform.print %new : !op
    // expected-error @below {{operand #0 is a handle that 'transform.structured.generalize' consumed; use a result of that step, or match again after it}}
    transform.yield %op : !op
  }

  transform.named_sequence @by_a_call(%op: !op {transform.consumed}, %all: !op {transform.readonly}) {
    // expected-note @below {{consumed here}}
    %new = transform.include @used_again failures(propagate) (%op) : (!op) -> !op
    transform.foreach %all : !op {
    ^bb0(%one: !op):
      // expected-error @below {{is a handle that 'transform.include' consumed}}
      transform.print %op : !op
    }
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @shared_ops(%root: !op {transform.readonly}) {
    %loops = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %first, %second = transform.split_handle %loops : (!op) -> (!op, !op)
    %inner = transform.structured.match ops{["scf.yield"]} in %first : (!op) -> !op
    // expected-note @below {{consumed here}}
    transform.loop.unroll %first {factor = 2} : !op
    // expected-warning @below {{operand #0 points to ops that 'transform.loop.unroll' may have consumed}}
    transform.print %inner : !op
    // expected-warning @below {{points to ops that}}
    transform.print %loops : !op
    transform.print %second : !op
    transform.print %root : !op
    transform.yield
  }

  transform.named_sequence @branches(%root: !op {transform.readonly}) {
    // expected-warning @below {{no op is named 'transform.yeild', so this name matches nothing; did you mean 'transform.yield'?}}
    %op = transform.structured.match ops{["transform.yeild"]} in %root : (!op) -> !op
    transform.tune.alternatives<"way"> selected_region = 0 {
      // expected-note @below {{consumed here}}
      %new = transform.structured.generalize %op : (!op) -> !op
      transform.yield
    }, {
      transform.print %op : !op
      transform.yield
    }
    // expected-warning @below {{is a handle that 'transform.structured.generalize' may have consumed}}
    transform.print %op : !op
    transform.yield
  }
}
