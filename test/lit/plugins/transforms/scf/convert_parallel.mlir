// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t

// CHECK-LABEL: func @f
func.func @f(%n: index) {
  // CHECK: scf.for %[[I:.*]] = %c0{{.*}} to %arg0
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: vector.print %[[I]]
  scf.forall (%i, %j) in (%n, 4) {
    vector.print %i : index
  } {target}
  // CHECK: }
  // CHECK-NEXT: }
  // CHECK-NEXT: vector.print %arg0
  scf.forall () in () {
    vector.print %n : index
  } {bare}
  // CHECK: scf.for %{{.*}} = %c0{{.*}} to %c1
  // CHECK-NEXT: vector.print %arg0
  scf.forall () in () {
    vector.print %n : index
  } {twice}
  // CHECK: scf.for %[[I:.*]] = %c0{{.*}} to %arg0
  // CHECK-NEXT: vector.print %[[I]]
  scf.forall (%i) in (%n) {
    vector.print %i : index
  } {twice}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %rows, %columns = transform.loop.forall_to_for %t : (!op) -> (!op, !op)
    %bare = transform.structured.match attributes {bare} in %root : (!op) -> !op
    transform.loop.forall_to_for %bare : (!op) -> ()
    %twice = transform.structured.match attributes {twice} in %root : (!op) -> !op
    %parallel = transform.loop.forall_to_parallel %twice : (!op) -> !op
    %loops = transform.loop.parallel_for_to_nested_fors %parallel : (!op) -> !op
    transform.yield
  }
}
