// RUN: graft-opt %s --graft-interpreter | FileCheck %s --implicit-check-not=memref.dealloc

// Each result is the new buffer once its op has folded away.
!t = tensor<4xi32>

// CHECK: memref.alloc
func.func @padded(%a: !t, %x: i32) -> !t {
  %f = linalg.fill ins(%x : i32) outs(%a : !t) -> !t
  %p = tensor.pad %f low[0] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : !t to !t
  return %p : !t
}

// CHECK: memref.alloc
func.func @transposed(%a: !t, %b: !t, %x: i32) -> !t {
  %f = linalg.fill ins(%x : i32) outs(%a : !t) -> !t
  %p = linalg.transpose ins(%f : !t) outs(%b : !t) permutation = [0]
  return %p : !t
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %0:2 = transform.structured.bufferize_to_allocation %f {emit_dealloc} : !op
    transform.yield
  }
}
