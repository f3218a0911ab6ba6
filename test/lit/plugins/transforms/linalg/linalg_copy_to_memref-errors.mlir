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
    // expected-error @below {{expected a copy between strided buffers}}
    %0 = transform.graft.structured.linalg_copy_to_memref %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<4xi8>, %b: memref<4xi32>) {
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%a : memref<4xi8>) outs(%b : memref<4xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected one shape and element type}}
    %0 = transform.graft.structured.linalg_copy_to_memref %t : (!op) -> !op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<4xi32>) {
  %front = memref.subview %a[0] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1]>>
  %back = memref.subview %a[1] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1], offset: 1>>
  // expected-note @below {{when applied to this op}}
  linalg.copy ins(%front : memref<3xi32, strided<[1]>>)
              outs(%back : memref<3xi32, strided<[1], offset: 1>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    // expected-error @below {{expected buffers that do not overlap}}
    %0 = transform.graft.structured.linalg_copy_to_memref %t : (!op) -> !op
    transform.yield
  }
}
