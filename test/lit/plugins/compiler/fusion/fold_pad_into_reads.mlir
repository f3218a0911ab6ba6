// RUN: graft-opt %s --split-input-file --transform-interpreter | FileCheck %s
// RUN: %{stock-linalg} %s --split-input-file --transform-interpreter | FileCheck %s

!op = !transform.any_op
// CHECK-LABEL: func.func @f
// CHECK-NEXT: vector.transfer_read %arg0[%arg1, %arg1], %arg2 {in_bounds = [true, false]}
func.func @f(%a: tensor<4x5xf32>, %i: index, %zero: f32, %other: f32) {
  %p = tensor.pad %a low[0, 0] high[0, 3] {
  ^bb0(%j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<4x5xf32> to tensor<4x8xf32>
  %v = vector.transfer_read %p[%i, %i], %other {in_bounds = [true, true]} : tensor<4x8xf32>, vector<2x4xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %p = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.graft.structured.fold_pad_into_reads %p : !op
    transform.yield
  }
}
