// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-bufferization} %s --transform-interpreter --split-input-file --verify-diagnostics

// expected-note @below {{when applied to this op}}
func.func @not_restrict(%m: memref<4xf32>) -> tensor<4xf32> {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  return %t : tensor<4xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{expected a target that bufferization can analyze: 'bufferization.to_tensor' op}}
    transform.graft.bufferization.eliminate_empty_tensors %t : !op
    transform.yield
  }
}
