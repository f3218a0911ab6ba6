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
    // expected-error @below {{expected the split_factor to be at least 2, got 1}}
    %r:4 = transform.graft.structured.split_reduction %t {split_factor = 1}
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
    // expected-error @below {{expected the extent of loop 1 to be a multiple of 3, got 8}}
    %r:4 = transform.graft.structured.split_reduction %t {split_factor = 3}
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x?xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>]}
      ins(%a : tensor<2x?xi32>) outs(%b : tensor<2xi32>) attrs = {target} {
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
    // expected-error @below {{expected the extent of loop 1 to be a multiple of 2, got a dynamic one}}
    %r:4 = transform.graft.structured.split_reduction %t {split_factor = 2}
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
    // expected-error @below {{expected the insert_split_dimension to be from 0 to 1, got 2}}
    %r:4 = transform.graft.structured.split_reduction %t {split_factor = 2, insert_split_dimension = 2}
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
    // expected-error @below {{expected 'inner_parallel' or 'use_scaling_algorithm', got both}}
    %r:4 = transform.graft.structured.split_reduction %t {split_factor = 2, inner_parallel, use_scaling_algorithm}
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<8xi32>)
      outs(%b : tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a reduction loop, got none}}
    %r:4 = transform.graft.structured.split_reduction %t {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: memref<2x8xi32>, %b: memref<8xi32>, %c: memref<2xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matvec {target} ins(%a, %b : memref<2x8xi32>, memref<8xi32>)
      outs(%c : memref<2xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that gives tensors}}
    %r:4 = transform.graft.structured.split_reduction %t {split_factor = 2}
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
    %m = arith.addi %acc, %acc : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the body to combine init #0 with one value in one op}}
    %r:4 = transform.graft.structured.split_reduction %t {split_factor = 2}
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
