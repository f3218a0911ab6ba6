// RUN: graft-opt %s --graft-interpreter | FileCheck %s

!v = tensor<4xf32>

// CHECK-LABEL: @parts_of_a_result
// CHECK-SAME: %[[OUT:[^:]*]]: memref<8xf32>
// CHECK-NEXT: %[[LOW:.*]] = memref.subview %[[OUT]][0] [4]
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[LOW]] :
// CHECK-NEXT: %[[HIGH:.*]] = memref.subview %[[OUT]][4] [4]
// CHECK-NEXT: linalg.exp ins(%[[LOW]] : {{.*}}) outs(%[[HIGH]] :
// CHECK-NEXT: return
func.func @parts_of_a_result(%x: f32, %out: memref<8xf32>) {
  %e = tensor.empty() : !v
  %low = linalg.fill ins(%x : f32) outs(%e : !v) -> !v
  %high = linalg.exp ins(%low : !v) outs(%e : !v) -> !v
  %r = tensor.concat dim(0) %low, %high : (!v, !v) -> tensor<8xf32>
  bufferization.materialize_in_destination %r in restrict writable %out : (tensor<8xf32>, memref<8xf32>) -> ()
  return
}

// CHECK-LABEL: @a_view_outlives_an_update
// CHECK: linalg.fill {{.*}} outs(%[[OLD:.*]] :
// CHECK: linalg.copy ins(%[[OLD]] : {{.*}}) outs(%[[NEW:.*]] :
// CHECK: memref.store %{{.*}}, %[[NEW]][
func.func @a_view_outlives_an_update(%x: f32, %y: f32, %i: index) -> (tensor<2xf32>, !v) {
  %e = tensor.empty() : !v
  %old = linalg.fill ins(%x : f32) outs(%e : !v) -> !v
  %view = tensor.extract_slice %old[0] [2] [1] : !v to tensor<2xf32>
  %new = tensor.insert %y into %old[%i] : !v
  return %view, %new : tensor<2xf32>, !v
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %all = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.structured.assign_buffers %all : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
