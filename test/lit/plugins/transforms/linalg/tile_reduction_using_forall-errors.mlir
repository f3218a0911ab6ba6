// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the num_threads to be at least 0, got -2}}
    %r:4 = transform.graft.structured.tile_reduction_using_forall %t by num_threads = [0, -2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x8xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x8xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected one mapping for each of the 1 tiled loops, got 2}}
    %r:4 = transform.graft.structured.tile_reduction_using_forall %t by num_threads = [0, 2] mapping = [#gpu.thread<x>, #gpu.thread<y>]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected 'reduction_dims' to name loop 0, which the threads share}}
    %r:4 = transform.graft.structured.tile_reduction_using_forall %t reduction_dims = [1] by num_threads = [2, 2]
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
