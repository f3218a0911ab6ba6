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
    // expected-error @below {{expected a 2-D convolution with an FHWC filter, got 'linalg.matmul'}}
    transform.graft.structured.transpose_conv2d %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4x4xi32>, %b: tensor<4x4xi32>, %c: tensor<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.add {target} ins(%a, %b : tensor<4x4xi32>, tensor<4x4xi32>)
      outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a 'linalg.matmul' or 'linalg.batch_matmul', got 'linalg.add'}}
    transform.graft.structured.transpose_matmul %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %b: tensor<4x4xi32>, %c: tensor<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  %r = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k)>,
      affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>] {target}
      ins(%a, %b : tensor<4xi32>, tensor<4x4xi32>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected a matrix to transpose, got 'tensor<4xi32>'}}
    transform.graft.structured.transpose_matmul %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<4x4xi32>, %b: memref<4x4xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul {target} ins(%a, %b : memref<4x4xi32>, memref<4x4xi32>) outs(%a : memref<4x4xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    // expected-error @below {{expected buffers that do not overlap, got operands #0 and #2}}
    transform.graft.structured.transpose_matmul %t : (!op) -> !op
    transform.yield
  }
}
