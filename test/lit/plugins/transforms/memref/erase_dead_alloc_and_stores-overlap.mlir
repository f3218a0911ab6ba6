// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// The rows of a window overlap.
// CHECK-LABEL: func @window
// CHECK-COUNT-2: vector.transfer_write
// CHECK: vector.transfer_read
func.func @window(%a: memref<4x2xf32, strided<[1, 1]>>) -> vector<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %old = arith.constant dense<1.0> : vector<2xf32>
  %new = arith.constant dense<2.0> : vector<2xf32>
  vector.transfer_write %old, %a[%c0, %c0] {in_bounds = [true]}
    : vector<2xf32>, memref<4x2xf32, strided<[1, 1]>>
  vector.transfer_write %new, %a[%c1, %c0] {in_bounds = [true]}
    : vector<2xf32>, memref<4x2xf32, strided<[1, 1]>>
  %r = vector.transfer_read %a[%c0, %c0], %pad {in_bounds = [true]}
    : memref<4x2xf32, strided<[1, 1]>>, vector<2xf32>
  return %r : vector<2xf32>
}

// The row is 0 if the loop does not run.
// CHECK-LABEL: func @after_a_loop
// CHECK-COUNT-2: vector.transfer_write
// CHECK: vector.transfer_read
func.func @after_a_loop(%a: memref<4x2xf32>, %n: index) -> vector<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f32
  %old = arith.constant dense<1.0> : vector<2xf32>
  %new = arith.constant dense<2.0> : vector<2xf32>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%unused = %c0) -> index {
    scf.yield %i : index
  }
  %row = affine.max affine_map<()[a, b] -> (a, b)>()[%n, %last]
  vector.transfer_write %old, %a[%c0, %c0] {in_bounds = [true]}
    : vector<2xf32>, memref<4x2xf32>
  vector.transfer_write %new, %a[%row, %c0] {in_bounds = [true]}
    : vector<2xf32>, memref<4x2xf32>
  %r = vector.transfer_read %a[%c0, %c0], %pad {in_bounds = [true]}
    : memref<4x2xf32>, vector<2xf32>
  return %r : vector<2xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.graft.memref.erase_dead_alloc_and_stores %root : (!op) -> ()
    transform.yield
  }
}
