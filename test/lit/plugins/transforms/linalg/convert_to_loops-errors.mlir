// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4x4xi32>, %b: tensor<4x4xi32>, %c: tensor<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.matmul {target} ins(%a, %b : tensor<4x4xi32>, tensor<4x4xi32>)
      outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op on buffers, got one on tensors}}
    transform.graft.structured.convert_to_loops %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.softmax {target} dimension(0) ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be turned into loops, got 'linalg.softmax'}}
    transform.graft.structured.convert_to_loops %t : (!op) -> !op
    transform.yield
  }
}
