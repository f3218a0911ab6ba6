// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-gpu} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
func.func @f() {
  // expected-note @below {{when applied to this op}}
  scf.forall (%i0, %i1, %i2, %i3, %i4, %i5, %i6, %i7, %i8, %i9, %i10) in (2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2) {
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-error @below {{expected at most 10 loops, got 11}}
    transform.graft.gpu.assign_mapping %l to "blocks" : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %l = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-error @below {{'blocks' or 'threads'}}
    transform.graft.gpu.assign_mapping %l to "warps" : !op
    transform.yield
  }
}
