// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4x4xi32>, %b: tensor<4x4xi32>, %c: tensor<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.matmul {target} ins(%a, %b : tensor<4x4xi32>, tensor<4x4xi32>)
      outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an elementwise op, got a reduction}}
    transform.graft.structured.flatten_elementwise %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"],
      indexing_maps = [affine_map<(i) -> (i, i)>]}
      outs(%a : tensor<4x4xi32>) attrs = {target} {
  ^bb0(%old: i32):
    linalg.yield %old : i32
  } -> tensor<4x4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected inits that share one permutation of the loops, got affine_map<(d0) -> (d0, d0)>}}
    transform.graft.structured.flatten_elementwise %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<2x2xi32, strided<[4, 1]>>, %b: i32) {
  // expected-note @below {{when applied to this op}}
  linalg.fill {target} ins(%b : i32) outs(%a : memref<2x2xi32, strided<[4, 1]>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an init without gaps, got 'memref<2x2xi32, strided<[4, 1]>>'}}
    transform.graft.structured.flatten_elementwise %t : (!op) -> !op
    transform.yield
  }
}
