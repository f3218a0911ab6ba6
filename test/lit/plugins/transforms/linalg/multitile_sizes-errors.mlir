// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x4xi32>, %b: tensor<4x3xi32>, %c: tensor<2x3xi32>) -> tensor<2x3xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.matmul {target} ins(%a, %b : tensor<2x4xi32>, tensor<4x3xi32>)
      outs(%c : tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the dimension to be from 0 to 2, got -1}}
    %m:3 = transform.graft.structured.multitile_sizes %t {dimension = -1, target_size = 2}
      : (!op) -> !param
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
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the target_size to be positive, got 0}}
    %m:3 = transform.graft.structured.multitile_sizes %t {dimension = 0, target_size = 0}
      : (!op) -> !param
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
    // expected-error @below {{expected the divisor to be from 1 to}}
    %m:3 = transform.graft.structured.multitile_sizes %t {dimension = 0, target_size = 2, divisor = 0}
      : (!op) -> !op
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
    // expected-error @below {{expected the extent to be a multiple of the divisor 3, got 8}}
    %m:3 = transform.graft.structured.multitile_sizes %t {dimension = 0, target_size = 2, divisor = 3}
      : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<?xi32>)
      outs(%b : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a static extent for sizes that are params, got a dynamic one}}
    %m:3 = transform.graft.structured.multitile_sizes %t {dimension = 0, target_size = 2}
      : (!op) -> !param
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<400xi32>, %b: tensor<400xi32>) -> tensor<400xi32> {
  // expected-note @below {{when applied to this op}}
  %r = linalg.copy {target} ins(%a : tensor<400xi32>)
      outs(%b : tensor<400xi32>) -> tensor<400xi32>
  return %r : tensor<400xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a type of param that holds 400, got 'i8'}}
    %m:3 = transform.graft.structured.multitile_sizes %t {dimension = 0, target_size = 2}
      : (!op) -> !transform.param<i8>
    transform.yield
  }
}

// -----

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{expected one type for all results}}
    %m:3 = "transform.graft.structured.multitile_sizes"(%root) : (!op) -> (!op, !op, !param)
    transform.yield
  }
}
