// RUN: graft-opt %s --graft-interpreter | FileCheck %s

!m = tensor<8x8xf32>

// The cheap transpose moves into the product, and the exponential does not.
// CHECK-LABEL: @inputs_of_a_contraction
// CHECK-SAME: (%[[A:.*]]: tensor<8x8xf32>, %[[B:.*]]: tensor<8x8xf32>)
// CHECK: %[[EXP:.*]] = linalg.generic {{.*}} ins(%[[A]] :
// CHECK: math.exp
// CHECK: %[[START:.*]] = linalg.generic {{.*}}]} outs(
// CHECK: linalg.generic {{.*}} ins(%[[EXP]], %[[B]] : {{.*}}) outs(%[[START]] :
// CHECK-NOT: linalg.generic
func.func @inputs_of_a_contraction(%a: !m, %b: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %exp = linalg.exp ins(%a : !m) outs(%a : !m) -> !m
  %t = linalg.transpose ins(%b : !m) outs(%a : !m) permutation = [1, 0]
  %r = linalg.matmul ins(%exp, %t : !m, !m) outs(%zeros : !m) -> !m
  return %r : !m
}

// CHECK-LABEL: @two_results
// CHECK: %[[BOTH:.*]]:2 = linalg.generic
// CHECK-NOT: linalg.generic
// CHECK: return %[[BOTH]]#1, %[[BOTH]]#0
func.func @two_results(%a: !m, %b: !m) -> (!m, !m) {
  %sum = linalg.add ins(%a, %b : !m, !m) outs(%a : !m) -> !m
  %tanh = linalg.tanh ins(%sum : !m) outs(%a : !m) -> !m
  return %sum, %tanh : !m, !m
}

// CHECK-LABEL: @no_read_moves_past_a_write
// CHECK: math.exp
// CHECK: linalg.fill
// CHECK: math.tanh
func.func @no_read_moves_past_a_write(%buffer: memref<8x8xf32>, %x: f32) -> !m {
  %a = bufferization.to_tensor %buffer restrict : memref<8x8xf32> to !m
  %exp = linalg.exp ins(%a : !m) outs(%a : !m) -> !m
  linalg.fill ins(%x : f32) outs(%buffer : memref<8x8xf32>)
  %tanh = linalg.tanh ins(%exp : !m) outs(%exp : !m) -> !m
  return %tanh : !m
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %all = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.structured.fuse_elementwise %all : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
