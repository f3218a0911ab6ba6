// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t

// CHECK: memref.copy %arg0, %arg1 : memref<4xi32> to memref<?xi32>
func.func @f(%a: memref<4xi32>, %b: memref<?xi32>) {
  linalg.copy ins(%a : memref<4xi32>) outs(%b : memref<?xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %0 = transform.graft.structured.linalg_copy_to_memref %t : (!op) -> !op
    transform.yield
  }
}
