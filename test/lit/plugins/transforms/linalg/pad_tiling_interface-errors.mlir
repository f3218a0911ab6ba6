// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%a : memref<4xi32>) outs(%b : memref<4xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected an op on tensors}}
    %0:2 = transform.graft.structured.pad_tiling_interface %t to padding_sizes [8]
      : (!op) -> (!op, !op)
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
    // expected-error @below {{expected at most 1 padding sizes, got 2}}
    %0:2 = transform.graft.structured.pad_tiling_interface %t to padding_sizes [8, 8]
      : (!op) -> (!op, !op)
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
    // expected-error @below {{got -1}}
    %0:2 = transform.graft.structured.pad_tiling_interface %t to padding_sizes [-1]
      : (!op) -> (!op, !op)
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
    // expected-error @below {{expected a padding size of at least the extent 4, got 3}}
    %0:2 = transform.graft.structured.pad_tiling_interface %t to padding_sizes [3]
      : (!op) -> (!op, !op)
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
    // expected-error @below {{expected a padding value for operand #1, got none}}
    %0:2 = transform.graft.structured.pad_tiling_interface %t to padding_sizes [8] {padding_values = [0 : i32]}
      : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [
      affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>]}
      ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-error @below {{expected an index with a padded loop to be a sum of loops with positive factors}}
    %0:2 = transform.graft.structured.pad_tiling_interface %t to padding_sizes [8]
      : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x6x1xi32>, %w: tensor<3xi32>, %b: tensor<1x4x1xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.pooling_nwc_sum ins(%a, %w : tensor<1x6x1xi32>, tensor<3xi32>)
                              outs(%b : tensor<1x4x1xi32>) -> tensor<1x4x1xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.pooling_nwc_sum"]} in %root : (!op) -> !op
    // expected-error @below {{expected padding that is neutral along loop 3}}
    %0:2 = transform.graft.structured.pad_tiling_interface %t to padding_sizes [0, 0, 0, 4]
      : (!op) -> (!op, !op)
    transform.yield
  }
}
