// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// The counter of an affine loop cannot be the symbol of a new map.

// CHECK-LABEL: func @triangle
// CHECK: scf.forall
// CHECK: arith.muli
// CHECK: linalg.fill
func.func @triangle(%a: memref<16xf32>, %x: f32) {
  affine.for %i = 1 to 16 {
    %row = memref.subview %a[0] [%i] [1] : memref<16xf32> to memref<?xf32, strided<[1]>>
    linalg.fill {target} ins(%x : f32) outs(%row : memref<?xf32, strided<[1]>>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.structured.tile_using_forall %t num_threads [4] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// The handles hold the ops that give the sizes in the end.
// CHECK-LABEL: func @sizes
// CHECK-COUNT-2: linalg.fill
func.func @sizes(%a: memref<16xf32>, %x: f32) {
  affine.for %i = 1 to 16 {
    %row = memref.subview %a[0] [%i] [1] : memref<16xf32> to memref<?xf32, strided<[1]>>
    linalg.fill {target} ins(%x : f32) outs(%row : memref<?xf32, strided<[1]>>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %low, %high, %point = transform.graft.structured.multitile_sizes %t
      {dimension = 0, target_size = 3} : (!op) -> !op
    transform.graft.structured.split %t after %point {dimension = 0} : !op, !op
    transform.yield
  }
}
