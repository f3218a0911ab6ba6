// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// CHECK: scf.forall
// CHECK: linalg.copy
func.func @f(%a: memref<4x8xi0>, %b: memref<4x8xi0>) {
  linalg.copy {target} ins(%a : memref<4x8xi0>) outs(%b : memref<4x8xi0>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.structured.gpu.map_copy_to_threads %t
      total_num_threads = 32 desired_bit_alignment = 128 : (!op) -> (!op, !op)
    transform.yield
  }
}
