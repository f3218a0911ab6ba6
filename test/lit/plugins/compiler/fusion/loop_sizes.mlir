// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-linalg} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%a: tensor<2x8x8xf32>) -> tensor<2x8x8xf32> {
  %m = linalg.batch_matmul ins(%a, %a : tensor<2x8x8xf32>, tensor<2x8x8xf32>) outs(%a : tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
  return %m : tensor<2x8x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.batch_matmul"]} in %root : (!op) -> !op
    %p = transform.graft.structured.loop_sizes %m {parallel = [4, 2], outer = 1} : (!op) -> !param
    // expected-remark @below {{[1, 4, 2, 0]}}
    transform.debug.emit_param_as_remark %p : !param
    %r = transform.graft.structured.loop_sizes %m {reduction = [9, 3]} : (!op) -> !param
    // expected-remark @below {{[0, 0, 0, 3]}}
    transform.debug.emit_param_as_remark %r : !param
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
func.func @f(%a: tensor<2x8x8xf32>) -> tensor<2x8x8xf32> {
  // expected-note @below {{when applied to this op}}
  %m = linalg.batch_matmul ins(%a, %a : tensor<2x8x8xf32>, tensor<2x8x8xf32>) outs(%a : tensor<2x8x8xf32>) -> tensor<2x8x8xf32>
  return %m : tensor<2x8x8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.batch_matmul"]} in %root : (!op) -> !op
    // expected-error @below {{expected the parallel to be at least 0, got -1}}
    %s = transform.graft.structured.loop_sizes %m {parallel = [-1]} : (!op) -> !param
    transform.yield
  }
}
