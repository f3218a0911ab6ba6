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
