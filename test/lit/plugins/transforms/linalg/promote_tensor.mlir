// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t

// CHECK-LABEL: func @overwritten
// CHECK-NEXT: %[[NEW:.*]] = bufferization.alloc_tensor() {memory_space = 0 : i64}
// CHECK-NEXT: outs(%[[NEW]]
func.func @overwritten(%a: tensor<2xi32>, %b: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>]}
      ins(%a : tensor<2xi32>) outs(%b : tensor<2x2xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CHECK-LABEL: func @diagonal
// CHECK: bufferization.materialize_in_destination %arg1
func.func @diagonal(%a: tensor<2xi32>, %b: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>]}
      ins(%a : tensor<2xi32>) outs(%b : tensor<2x2xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CHECK-LABEL: func @may_be_empty
// CHECK: bufferization.materialize_in_destination %arg1
func.func @may_be_empty(%a: tensor<2x?xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]}
      ins(%a : tensor<2x?xi32>) outs(%b : tensor<2xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func @shared
// CHECK: shared_outs(%[[SHARED:.*]] = %arg1)
// CHECK: tensor.parallel_insert_slice %arg0 into %[[SHARED]]
func.func @shared(%a: tensor<2xi32>, %b: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = scf.forall (%i) in (2) shared_outs(%o = %b) -> tensor<2x2xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %o[%i, 0] [1, 2] [1, 1]
        : tensor<2xi32> into tensor<2x2xi32>
    }
  }
  return %r : tensor<2x2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.generic", "tensor.parallel_insert_slice"]} in %root : (!op) -> !op
    %v = transform.get_operand %t[1] : (!op) -> !transform.any_value
    %0 = transform.graft.structured.promote_tensor to 0 %v : !transform.any_value
    transform.yield
  }
}
