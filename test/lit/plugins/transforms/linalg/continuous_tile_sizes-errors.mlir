// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{got 1000000000}}
    %0:2 = transform.graft.structured.continuous_tile_sizes %t {dimension = 1000000000, target_size = 3}
      : (!op) -> !transform.param<i64>
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{got 0}}
    %0:2 = transform.graft.structured.continuous_tile_sizes %t {dimension = 0, target_size = 0}
      : (!op) -> !transform.param<i64>
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a static extent for sizes that are params}}
    %0:2 = transform.graft.structured.continuous_tile_sizes %t {dimension = 0, target_size = 3}
      : (!op) -> !transform.param<i64>
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<400xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy ins(%a : tensor<400xi32>) outs(%a : tensor<400xi32>) -> tensor<400xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a type of param that holds 399}}
    %0:2 = transform.graft.structured.continuous_tile_sizes %t {dimension = 0, target_size = 3}
      : (!op) -> !transform.param<i8>
    transform.yield
  }
}
