// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

// expected-note @below {{when applied to this op}}
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) {
  linalg.copy ins(%a : memref<4xi32>) outs(%b : memref<4xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %v = transform.get_operand %t[1] : (!op) -> !transform.any_value
    // expected-error @below {{expected a ranked tensor}}
    %0 = transform.graft.structured.promote_tensor %v : !transform.any_value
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
    %v = transform.get_result %t[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected a memory space, got 1.5}}
    %0 = transform.graft.structured.promote_tensor to 1.5 %v : !transform.any_value
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<4xi32>, %v: vector<4xi32>, %mask: vector<4xi1>, %i: index) {
  %r = vector.mask %mask {
    // expected-note @below {{when applied to this op}}
    vector.transfer_write %v, %a[%i] : vector<4xi32>, tensor<4xi32>
  } : vector<4xi1> -> tensor<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["vector.transfer_write"]} in %root : (!op) -> !op
    %v = transform.get_result %t[0] : (!op) -> !transform.any_value
    // expected-error @below {{expected the result of a 'vector.mask', got that of the op in it}}
    %0 = transform.graft.structured.promote_tensor %v : !transform.any_value
    transform.yield
  }
}
