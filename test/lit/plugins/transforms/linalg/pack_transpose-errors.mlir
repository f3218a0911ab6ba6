// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics
// RUN: %{stock-linalg} %s --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<1x2x2x3xi32>, %b: tensor<2x6xi32>) {
  // expected-note @below {{when applied to this op}}
  %p = linalg.pack %b inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a {target}
      : tensor<2x6xi32> -> tensor<1x2x2x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %c = transform.structured.match ops{["linalg.generic", "linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected one compute op for each of the 1 targets, got 0}}
    transform.graft.structured.pack_transpose %t with_compute_op(%c) inner_perm = [1, 0]
        : (!op, !op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x2x2x3xi32>, %b: tensor<2x6xi32>) {
  // expected-note @below {{when applied to this op}}
  %p = linalg.pack %b inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a {target}
      : tensor<2x6xi32> -> tensor<1x2x2x3xi32>
  %r = linalg.copy ins(%p : tensor<1x2x2x3xi32>) outs(%p : tensor<1x2x2x3xi32>)
      -> tensor<1x2x2x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %c = transform.structured.match ops{["linalg.generic", "linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a pack whose only use is the compute op, a Linalg op}}
    transform.graft.structured.pack_transpose %t with_compute_op(%c) inner_perm = [1, 0]
        : (!op, !op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x2x2x3xi32>, %b: tensor<2x6xi32>) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.empty() {target} : tensor<1x2x2x3xi32>
  %r = linalg.copy ins(%p : tensor<1x2x2x3xi32>) outs(%a : tensor<1x2x2x3xi32>)
      -> tensor<1x2x2x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %c = transform.structured.match ops{["linalg.generic", "linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected a 'linalg.pack' or 'linalg.unpack', got 'tensor.empty'}}
    transform.graft.structured.pack_transpose %t with_compute_op(%c) inner_perm = [1, 0]
        : (!op, !op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x2x2x3xi32>, %b: tensor<2x6xi32>) {
  %p = linalg.pack %b inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a : tensor<2x6xi32>
      -> tensor<1x2x2x3xi32>
  %r = linalg.copy ins(%p : tensor<1x2x2x3xi32>) outs(%a : tensor<1x2x2x3xi32>)
      -> tensor<1x2x2x3xi32>
  // expected-note @below {{when applied to this op}}
  %u = linalg.unpack %a inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %b {target}
      : tensor<1x2x2x3xi32> -> tensor<2x6xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %c = transform.structured.match ops{["linalg.generic", "linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected an unpack of a result of the compute op, a Linalg op}}
    transform.graft.structured.pack_transpose %t with_compute_op(%c) inner_perm = [1, 0]
        : (!op, !op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x2x2x3xi32>, %b: tensor<2x6xi32>) {
  %p = linalg.pack %b inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a : tensor<2x6xi32>
      -> tensor<1x2x2x3xi32>
  %r = linalg.copy ins(%p : tensor<1x2x2x3xi32>) outs(%a : tensor<1x2x2x3xi32>)
      -> tensor<1x2x2x3xi32>
  // expected-note @below {{when applied to this op}}
  %u = linalg.unpack %r inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %b {target}
      : tensor<1x2x2x3xi32> -> tensor<2x6xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %c = transform.structured.match ops{["linalg.generic", "linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected the init of the unpacked result to be a pack from rank 2 with no other use}}
    transform.graft.structured.pack_transpose %t with_compute_op(%c) inner_perm = [1, 0]
        : (!op, !op) -> (!op, !op, !op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<1x2x2x3xi32>, %b: tensor<2x6xi32>) {
  // expected-note @below {{when applied to this op}}
  %p = linalg.pack %b inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %a {target}
      : tensor<2x6xi32> -> tensor<1x2x2x3xi32>
  %r = linalg.copy ins(%p : tensor<1x2x2x3xi32>) outs(%a : tensor<1x2x2x3xi32>)
      -> tensor<1x2x2x3xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %c = transform.structured.match ops{["linalg.generic", "linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected inner_perm to be a permutation of 2 dimensions, got [0, 1, 2]}}
    transform.graft.structured.pack_transpose %t with_compute_op(%c) inner_perm = [0, 1, 2]
        : (!op, !op) -> (!op, !op, !op)
    transform.yield
  }
}
