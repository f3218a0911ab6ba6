// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t

// CHECK-LABEL: func @row
// CHECK: %[[PLACE:.*]] = tensor.extract_slice {{.*}} to tensor<4xi32>
// CHECK-NEXT: %[[COPY:.*]] = linalg.copy ins(%arg0 : tensor<4xi32>) outs(%[[PLACE]]
// CHECK-NEXT: scf.forall.in_parallel
// CHECK-NEXT: tensor.parallel_insert_slice %[[COPY]]
func.func @row(%a: tensor<4xi32>, %b: tensor<2x4xi32>) -> tensor<2x4xi32> {
  %r = scf.forall (%i) in (2) shared_outs(%o = %b) -> tensor<2x4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %o[%i, 0] [1, 4] [1, 1]
        : tensor<4xi32> into tensor<2x4xi32>
    }
  }
  return %r : tensor<2x4xi32>
}

// CHECK-LABEL: func @copied
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: tensor.insert_slice
func.func @copied(%a: tensor<4xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %copy = linalg.copy ins(%a : tensor<4xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  %r = tensor.insert_slice %copy into %b[1] [4] [1] : tensor<4xi32> into tensor<8xi32>
  return %r : tensor<8xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["tensor.insert_slice", "tensor.parallel_insert_slice"]}
      in %root : (!op) -> !op
    %0 = transform.graft.structured.insert_slice_to_copy %t : (!op) -> !op
    transform.yield
  }
}
