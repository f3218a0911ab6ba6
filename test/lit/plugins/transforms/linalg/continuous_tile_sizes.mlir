// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t

// CHECK-LABEL: func @fixed
// CHECK: linalg.copy {{.*}} -> tensor<18xi32>
// CHECK: linalg.copy {{.*}} -> tensor<4xi32>
// CHECK: linalg.copy {{.*}} -> tensor<1xi32>
func.func @fixed(%a: tensor<23xi32>, %b: tensor<23xi32>) -> tensor<23xi32> {
  %r = linalg.copy {fixed} ins(%a : tensor<23xi32>) outs(%b : tensor<23xi32>) -> tensor<23xi32>
  return %r : tensor<23xi32>
}

// CHECK-LABEL: func @dynamic
// CHECK-COUNT-3: affine.apply {{.*}} {chunk}
// CHECK-NOT: {chunk}
func.func @dynamic(%a: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.copy {dynamic} ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {fixed} in %root : (!op) -> !op
    %nine = transform.param.constant 9 -> !transform.param<i64>
    %0:2 = transform.graft.structured.continuous_tile_sizes %t
      params(target_size = %nine : !transform.param<i64>) {dimension = 0}
      : (!op) -> !transform.param<i64>
    %parts = transform.graft.structured.split %t after %0#1 {dimension = 0, multiway}
      : !op, !transform.param<i64>
    %d = transform.structured.match attributes {dynamic} in %root : (!op) -> !op
    %1:2 = transform.graft.structured.continuous_tile_sizes %d {dimension = 0, target_size = 3}
      : (!op) -> !op
    transform.annotate %1#1 "chunk" : !op
    transform.yield
  }
}
