// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// An affine map can neither divide by the counter of an affine loop nor square it.

// CHECK-LABEL: func @step
// CHECK: arith.divsi
// CHECK: memref.subview
func.func @step(%a: memref<4xf32>, %n: index) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %s = 1 to 4 {
    scf.for %i = %s to %n step %s {
      memref.copy %a, %t : memref<4xf32> to memref<4xf32>
      memref.copy %t, %a : memref<4xf32> to memref<4xf32>
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["memref.alloc"]} in %root
      : (!op) -> !transform.op<"memref.alloc">
    transform.graft.memref.multibuffer %t {factor = 2} : (!transform.op<"memref.alloc">) -> !op
    transform.yield
  }
}

// -----

func.func private @use(memref<?x?x?xf32>)

// CHECK-LABEL: func @sizes
// CHECK: arith.muli
// CHECK: memref.reinterpret_cast
func.func @sizes() {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  affine.for %s = 1 to 4 {
    scf.for %i = %c1 to %c9 step %c1 {
      %t = memref.alloca(%i, %s, %s) {target} : memref<?x?x?xf32>
      func.call @use(%t) : (memref<?x?x?xf32>) -> ()
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.memref.make_loop_independent %t {num_loops = 1} : (!op) -> !op
    transform.yield
  }
}
