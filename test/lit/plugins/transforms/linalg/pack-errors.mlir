// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: memref<4x4xi32>, %b: memref<4x4xi32>, %c: memref<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul {target} ins(%a, %b : memref<4x4xi32>, memref<4x4xi32>) outs(%c : memref<4x4xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected an op on tensors, got one on buffers}}
    transform.graft.structured.pack %t packed_sizes = [2, 2, 2] : (!op) -> !op
    transform.yield
  }
}

// -----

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
    // expected-error @below {{expected one packed size for each of the 3 loops, got 2}}
    transform.graft.structured.pack %t packed_sizes = [2, 2] : (!op) -> !op
    transform.yield
  }
}

// -----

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
    // expected-error @below {{expected the packed size to be from 0 to 4294967296, got -2}}
    transform.graft.structured.pack %t packed_sizes = [2, -2, 2] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<5xi32>, %b: tensor<2xi32>, %c: tensor<4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.conv_1d {target} ins(%a, %b : tensor<5xi32>, tensor<2xi32>) outs(%c : tensor<4xi32>)
      -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the packed loop 0 to be an index by itself, got affine_map<(d0, d1) -> (d0 + d1)>}}
    transform.graft.structured.pack %t packed_sizes = [2, 0] : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4x4xi32>, %b: tensor<i32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.generic {iterator_types = ["reduction", "reduction"],
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]}
      ins(%a : tensor<4x4xi32>) outs(%b : tensor<i32>) attrs = {target} {
  ^bb0(%x: i32, %acc: i32):
    %s = arith.subi %x, %acc : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected the reduction loops to keep their order, since init #0 may depend on it}}
    transform.graft.structured.pack %t packed_sizes = [2, 0] : (!op) -> !op
    transform.yield
  }
}

// -----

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
    // expected-error @below {{expected a size and a multiple for each of m, n and k, got 2 and 3}}
    transform.graft.structured.pack_greedily %t matmul_packed_sizes = [2, 2]
        matmul_inner_dims_order = [0, 1, 2] : (!op) -> !op
    transform.yield
  }
}

// -----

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
    // expected-error @below {{expected matmul_inner_dims_order to be a permutation of 3 loops, got [0, 1, 1]}}
    transform.graft.structured.pack_greedily %t matmul_packed_sizes = [2, 2, 2]
        matmul_inner_dims_order = [0, 1, 1] : (!op) -> !op
    transform.yield
  }
}

// -----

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
    // expected-error @below {{expected a packed size or a multiple for n, got both}}
    transform.graft.structured.pack_greedily %t matmul_packed_sizes = [2, 2, 2]
        matmul_padded_sizes_next_multiple_of = [0, 4, 0] matmul_inner_dims_order = [0, 1, 2]
        : (!op) -> !op
    transform.yield
  }
}
