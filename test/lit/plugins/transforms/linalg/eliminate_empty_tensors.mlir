// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t

// CHECK-LABEL: func @reused
// CHECK: %[[SUM:.*]] = linalg.add {{.*}} outs(%arg1
// CHECK: outs(%[[SUM]]
// CHECK: linalg.yield %out
func.func @reused(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %e = tensor.empty() : tensor<4xi32>
  %s = linalg.add ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%e : tensor<4xi32>)
    -> tensor<4xi32>
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
      ins(%s : tensor<4xi32>) outs(%b : tensor<4xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// The rest of the init must stay.
// CHECK-LABEL: func @diagonal
// CHECK: linalg.generic {{.*}} outs(%arg1
func.func @diagonal(%a: tensor<2x2xi32>, %b: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %e = tensor.empty() : tensor<2x2xi32>
  %s = linalg.add ins(%a, %a : tensor<2x2xi32>, tensor<2x2xi32>) outs(%e : tensor<2x2xi32>)
    -> tensor<2x2xi32>
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i, i)>, affine_map<(i) -> (i, i)>]}
      ins(%s : tensor<2x2xi32>) outs(%b : tensor<2x2xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CHECK-LABEL: func @named
// CHECK: linalg.mul {{.*}} outs(%arg1
func.func @named(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %e = tensor.empty() : tensor<4xi32>
  %s = linalg.add ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%e : tensor<4xi32>)
    -> tensor<4xi32>
  %r = linalg.mul ins(%s, %a : tensor<4xi32>, tensor<4xi32>) outs(%b : tensor<4xi32>)
    -> tensor<4xi32>
  return %r : tensor<4xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    transform.graft.structured.eliminate_empty_tensors %root : !op
    transform.yield
  }
}
