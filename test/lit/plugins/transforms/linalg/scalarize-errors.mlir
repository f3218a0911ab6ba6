// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x?xi32>, %b: tensor<i32>) -> tensor<i32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<2x?xi32>) outs(%b : tensor<i32>) attrs = {target} {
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
    %r = transform.graft.structured.scalarize %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<3xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (i mod 3)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<3xi32>) outs(%b : tensor<?xi32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.addi %acc, %x : i32
    linalg.yield %s : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected indexing maps that slices can follow}}
    %r = transform.graft.structured.scalarize %t : (!op) -> !op
    transform.yield
  }
}
