// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<2x2xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
          affine_map<(m, n, k) -> (m, n)>]}
      ins(%a, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%c : tensor<2x2xf32>) attrs = {target} {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %q = arith.negf %p : f32
    %s = arith.addf %acc, %q : f32
    linalg.yield %s : f32
  } -> tensor<2x2xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a generic that computes what 'linalg.matmul' does, got one that only resembles it}}
    transform.graft.structured.specialize %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x2xi8>, %b: tensor<2x2xi8>, %c: tensor<2x2xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
          affine_map<(m, n, k) -> (m, n)>]}
      ins(%a, %b : tensor<2x2xi8>, tensor<2x2xi8>) outs(%c : tensor<2x2xi32>) attrs = {target} {
  ^bb0(%x: i8, %y: i8, %acc: i32):
    %u = arith.extui %x : i8 to i32
    %v = arith.extsi %y : i8 to i32
    %p = arith.muli %u, %v : i32
    %s = arith.addi %p, %acc : i32
    linalg.yield %s : i32
  } -> tensor<2x2xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a generic that computes what 'linalg.matmul' does, got one that only resembles it}}
    transform.graft.structured.specialize %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<2x2xf32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
          affine_map<(m, n, k) -> (m, n)>]}
      ins(%a, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%c : tensor<2x2xf32>) attrs = {target} {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    linalg.yield %acc : f32
  } -> tensor<2x2xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be given a named form, got 'linalg.generic'}}
    transform.graft.structured.specialize %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<2x2xindex>, %b: tensor<2x2xindex>, %c: tensor<2x2xindex>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
          affine_map<(m, n, k) -> (m, n)>]}
      ins(%a, %b : tensor<2x2xindex>, tensor<2x2xindex>) outs(%c : tensor<2x2xindex>) attrs =
          {target} {
  ^bb0(%x: index, %y: index, %acc: index):
    %p = arith.muli %x, %y : index
    %s = arith.addi %acc, %p : index
    linalg.yield %s : index
  } -> tensor<2x2xindex>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op that can be given a named form, got 'linalg.generic'}}
    transform.graft.structured.specialize %t : (!op) -> !op
    transform.yield
  }
}
