// RUN: graft-opt %s --split-input-file --transform-interpreter | FileCheck %s
// RUN: %{stock-memref} %s --split-input-file --transform-interpreter | FileCheck %s

!op = !transform.any_op
// CHECK-LABEL: func.func @f
// CHECK-NEXT: vector.transfer_write %arg0, %arg3[%arg2, %arg2] {in_bounds = [true, false]}
// CHECK-NEXT: return
func.func @f(%v: vector<2x8xf32>, %x: f32, %i: index, %out: memref<2x5xf32>) {
  %padded = memref.alloc() : memref<2x8xf32>
  vector.transfer_write %v, %padded[%i, %i] {in_bounds = [true, true]} : vector<2x8xf32>, memref<2x8xf32>
  %part = memref.subview %padded[0, 0] [2, 5] [1, 1] : memref<2x8xf32> to memref<2x5xf32, strided<[8, 1]>>
  memref.copy %part, %out : memref<2x5xf32, strided<[8, 1]>> to memref<2x5xf32>
  memref.dealloc %padded : memref<2x8xf32>
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %a = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !op
    %t = transform.graft.memref.trim_alloc %a : (!op) -> !op
    %c = transform.structured.match ops{["memref.copy"]} in %root : (!op) -> !op
    transform.graft.memref.elide_copy %c : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op
!half = memref<8xf32, strided<[1], offset: 8>>
// CHECK-LABEL: func.func @f
// CHECK: %[[I:.+]] = affine.apply
// CHECK: vector.transfer_write %arg0, %arg2[%[[I]]]
// A write that the view may clip stays on the view.
// CHECK: vector.transfer_write %arg0, %subview[%arg1]
func.func @f(%v: vector<4xf32>, %i: index, %out: memref<32xf32>) {
  %half = memref.subview %out[8] [8] [1] : memref<32xf32> to !half
  vector.transfer_write %v, %half[%i] {in_bounds = [true]} : vector<4xf32>, !half
  vector.transfer_write %v, %half[%i] : vector<4xf32>, !half
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %writes = transform.structured.match ops{["vector.transfer_write"]} in %root : (!op) -> !op
    transform.graft.memref.fold_subviews %writes : !op
    transform.yield
  }
}
