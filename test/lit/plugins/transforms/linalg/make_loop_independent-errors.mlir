// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2xindex>, %n: index) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.pad %a low[%n] high[0] {
  ^bb0(%j: index):
    tensor.yield %j : index
  } : tensor<2xindex> to tensor<?xindex>
  // expected-note @below {{when applied to this op}}
  %s = tensor.splat %n : tensor<2xindex>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.pad", "tensor.splat"]} in %root : (!op) -> !op
    // expected-error @below {{expected one value for all the padding, got one that the op computes}}
    // expected-error @below {{expected 'tensor.empty' or 'tensor.pad', got 'tensor.splat'}}
    %slice = transform.graft.tensor.make_loop_independent %t {num_loops = 1} : (!op) -> !op
    transform.yield
  }
}
