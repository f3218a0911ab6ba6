// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// The counter of an affine loop cannot be the symbol of a new map.

// CHECK-LABEL: func @peel
// CHECK: affine.for %[[I:.*]] =
// CHECK: arith.addi %[[I]]
// CHECK-COUNT-2: scf.for
func.func @peel(%n: index) {
  %c4 = arith.constant 4 : index
  affine.for %i = 0 to 16 {
    scf.for %j = %i to %n step %c4 {
      vector.print %j : index
    } {target}
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root
      : (!op) -> !transform.op<"scf.for">
    transform.graft.loop.peel %t {peel_front = true} : (!transform.op<"scf.for">) -> (!op, !op)
    transform.yield
  }
}
