// RUN: graft-opt %s --graft-interpreter --verify-diagnostics

gpu.module @kernels {
  // expected-note @below {{when applied to this op}}
  func.func @f() {
    return
  }
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected a function in a module}}
    transform.graft.structured.assign_buffers %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
