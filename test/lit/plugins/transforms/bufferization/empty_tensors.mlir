// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-bufferization} %s --transform-interpreter --split-input-file | FileCheck %s

// CHECK-LABEL: func @to_alloc
// CHECK: bufferization.alloc_tensor(%arg0) : tensor<?x2xf32>
func.func @to_alloc(%n: index) -> tensor<?x2xf32> {
  %e = tensor.empty(%n) : tensor<?x2xf32>
  return %e : tensor<?x2xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.empty"]} in %root : (!op) -> !transform.op<"tensor.empty">
    %a = transform.graft.bufferization.empty_tensor_to_alloc_tensor %t
      : (!transform.op<"tensor.empty">) -> !transform.op<"bufferization.alloc_tensor">
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @eliminate
// CHECK: %[[SLICE:.*]] = tensor.extract_slice %arg0[2] [4] [1]
// CHECK: linalg.fill {{.*}} outs(%[[SLICE]]
func.func @eliminate(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %part = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.insert_slice %part into %t[2] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.bufferization.eliminate_empty_tensors %t : !op
    transform.yield
  }
}
