// RUN: graft-opt %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null
// RUN: %{stock-linalg} %s --split-input-file --transform-interpreter --verify-diagnostics -o /dev/null

!op = !transform.any_op
func.func @f(%a: tensor<4x5xf32>, %i: index, %zero: f32, %other: f32) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.pad %a low[0, 1] high[0, 2] {
  ^bb0(%j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<4x5xf32> to tensor<4x8xf32>
  %v = vector.transfer_read %p[%i, %i], %other {in_bounds = [true, true]} : tensor<4x8xf32>, vector<2x4xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %p = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{expected high padding with one value}}
    transform.graft.structured.fold_pad_into_reads %p : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: tensor<4x5xf32>, %i: index, %zero: f32, %other: f32) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.pad %a low[0, 0] high[0, 3] {
  ^bb0(%j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<4x5xf32> to tensor<4x8xf32>
  %v = tensor.extract %p[%i, %i] : tensor<4x8xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %p = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{as users, got 'tensor.extract'}}
    transform.graft.structured.fold_pad_into_reads %p : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
func.func @f(%a: tensor<4x5xf32>, %i: index, %zero: f32, %other: f32) {
  // expected-note @below {{when applied to this op}}
  %p = tensor.pad %a low[0, 0] high[0, 3] {
  ^bb0(%j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<4x5xf32> to tensor<4x8xf32>
  %v = vector.transfer_read %p[%i, %i], %zero {in_bounds = [true], permutation_map = affine_map<(a, b) -> (a)>} : tensor<4x8xf32>, vector<2xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %p = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    // expected-error @below {{span the padded dimension 1}}
    transform.graft.structured.fold_pad_into_reads %p : !op
    transform.yield
  }
}
