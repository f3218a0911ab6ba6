// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter | FileCheck %s

// CHECK-LABEL: func.func @f
// CHECK: scf.forall (%[[I:.+]]) in (2) shared_outs(%[[OUT:.+]] = %arg2)
// CHECK-NEXT: %[[SLICE:.+]] = tensor.extract_slice %[[OUT]][%[[I]], 0] [1, 4]
// CHECK-NEXT: vector.transfer_write %arg0, %[[SLICE]]
func.func @f(%v: vector<4xf32>, %other: tensor<4xf32>, %out: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %c0 = arith.constant 0 : index
  %r = scf.forall (%i) in (2) shared_outs(%o = %out) -> tensor<2x4xf32> {
    %tile = vector.transfer_write %v, %other[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %o[%i, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<2x4xf32>
    }
  }
  return %r : tensor<2x4xf32>
}

// Half of this tile comes from its tensor.
// CHECK-LABEL: func.func @part
// CHECK: vector.transfer_write %arg0, %arg1
func.func @part(%v: vector<2xf32>, %other: tensor<4xf32>, %out: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %c0 = arith.constant 0 : index
  %r = scf.forall (%i) in (2) shared_outs(%o = %out) -> tensor<2x4xf32> {
    %tile = vector.transfer_write %v, %other[%c0] {in_bounds = [true]} : vector<2xf32>, tensor<4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %o[%i, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<2x4xf32>
    }
  }
  return %r : tensor<2x4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %loop = transform.structured.match ops{["scf.forall"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.structured.write_in_place %loop : !transform.any_op
    transform.yield
  }
}
