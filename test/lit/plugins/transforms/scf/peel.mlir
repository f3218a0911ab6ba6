// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-scf} %s --transform-interpreter --split-input-file | FileCheck %s

// CHECK-LABEL: func @static
// CHECK: scf.for %{{.*}} = %c0 to %[[END:c8]] step %c4
// CHECK-NOT: affine.min
// CHECK: scf.for %{{.*}} = %[[END]] to %c10 step %c4
// CHECK-NOT: affine.min
// CHECK: return
func.func @static() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c0 to %c10 step %c4 {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%c10]
    vector.print %size : index
  }
  return
}

// A size cannot be negative, so the split point needs no guard.
// CHECK-LABEL: func @up_to_size
// CHECK-NOT: affine.max
// CHECK-COUNT-2: scf.for
func.func @up_to_size(%a: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c4 {
    vector.print %i : index
  }
  return
}

// CHECK-LABEL: func @nothing_to_peel
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: return
func.func @nothing_to_peel(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %end = affine.apply affine_map<()[n] -> (8 * n)>()[%n]
  scf.for %i = %c0 to %end step %c4 {
    vector.print %i : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    %main, %rest = transform.graft.loop.peel %t : (!transform.op<"scf.for">) -> (!op, !op)
    %mains:3 = transform.split_handle %main : (!op) -> (!op, !op, !op)
    %rests:2 = transform.split_handle %rest : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @front
// CHECK: scf.for %{{.*}} = %c0 to %[[END:.*]] step %c4
// CHECK: } {first}
// CHECK: scf.for %{{.*}} = %[[END]] to %c10 step %c4
func.func @front() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c0 to %c10 step %c4 {
    vector.print %i : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    %main, %first = transform.graft.loop.peel %t {peel_front = true} : (!transform.op<"scf.for">) -> (!op, !op)
    transform.annotate %first "first" : !op
    transform.yield
  }
}
