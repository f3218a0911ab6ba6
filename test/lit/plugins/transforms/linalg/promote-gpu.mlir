// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s

// Each block has its own workgroup buffer.
// CHECK-LABEL: func @blocks
// CHECK-NEXT: scf.forall
// CHECK-NEXT: memref.alloca() : memref<4xi32, #gpu.address_space<workgroup>>
// CHECK: linalg.fill
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: gpu.barrier
!part = memref<4xi32, strided<[1], offset: ?>>
func.func @blocks(%a: memref<8x4xi32>, %x: i32) {
  scf.forall (%i) in (8) {
    %v = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xi32> to !part
    linalg.fill ins(%x : i32) outs(%v : !part)
  } {mapping = [#gpu.block<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %l = transform.graft.structured.promote %t {mapping = [#gpu.memory_space<workgroup>]} : (!op) -> !op
    transform.yield
  }
}

// -----

// Each thread has its own private buffer.
// CHECK-LABEL: func @threads
// CHECK-NEXT: scf.forall
// CHECK-NEXT: memref.alloca() : memref<4xi32, #gpu.address_space<private>>
// CHECK-NOT: gpu.barrier
!part = memref<4xi32, strided<[1], offset: ?>>
func.func @threads(%a: memref<8x4xi32>, %x: i32) {
  scf.forall (%i) in (8) {
    %v = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xi32> to !part
    linalg.fill ins(%x : i32) outs(%v : !part)
  } {mapping = [#gpu.thread<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %l = transform.graft.structured.promote %t {mapping = [#gpu.memory_space<private>]} : (!op) -> !op
    transform.yield
  }
}

// -----

// The iterations of a plain loop take turns with one buffer.
// CHECK-LABEL: func @in_turn
// CHECK-NEXT: memref.alloc() : memref<4xi32, #gpu.address_space<workgroup>>
// CHECK-NEXT: affine.for
// CHECK: memref.copy
!part = memref<4xi32, strided<[1], offset: ?>>
func.func @in_turn(%a: memref<8x4xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    %v = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xi32> to !part
    linalg.fill ins(%x : i32) outs(%v : !part)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %l = transform.graft.structured.promote %t {mapping = [#gpu.memory_space<workgroup>]} : (!op) -> !op
    transform.yield
  }
}
