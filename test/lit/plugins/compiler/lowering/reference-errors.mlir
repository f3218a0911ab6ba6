// RUN: graft-opt %s --graft-reference-bufferize --split-input-file --verify-diagnostics \
// RUN:   --allow-unregistered-dialect
// RUN: echo | not graft-opt --graft-reference-guard=undefined=maybe 2>&1 | FileCheck %s
// CHECK: expected 'undefined' to be ignore, stop, zero, negative or positive, got 'maybe'

func.func @unknown(%t: tensor<4xf32>) {
  // expected-error @below {{cannot lower 'other.use' on tensors: the reference does not define it}}
  "other.use"(%t) : (tensor<4xf32>) -> ()
  return
}

// -----

// expected-error @below {{cannot keep a global of type 'tensor<?xf32>'; expected a number, or a tensor of static shape}}
ml_program.global private mutable @growing(dense<0.0> : tensor<4xf32>) : tensor<?xf32>
