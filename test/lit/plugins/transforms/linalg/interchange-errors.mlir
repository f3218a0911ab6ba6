// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x4xi32>, %b: tensor<i32>) -> tensor<i32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x4xi32>) outs(%b : tensor<i32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %m = arith.addi %acc, %acc : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the reduction loops to keep their order, since init #0 may depend on it}}
    %r = transform.graft.structured.interchange %t iterator_interchange = [1, 0] : (!op) -> !op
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
    // expected-error @below {{expected an interchange of 2 loops, got 1}}
    %r = transform.graft.structured.interchange %t iterator_interchange = [0] : (!op) -> !op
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
    // expected-error @below {{expected the interchange to be a permutation, got [0, -1]}}
    %r = transform.graft.structured.interchange %t iterator_interchange = [0, -1] : (!op) -> !op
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
    // expected-error @below {{wrong op kind: expected 'linalg.generic', got 'linalg.copy'}}
    %r = transform.graft.structured.interchange %t iterator_interchange = [0] : (!op) -> !op
    transform.yield
  }
}
