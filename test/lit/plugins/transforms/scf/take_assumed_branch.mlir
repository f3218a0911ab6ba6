// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t

// CHECK-LABEL: func @f
// CHECK-NEXT: %[[SUM:.*]] = arith.addi
// CHECK-NEXT: return %[[SUM]]
func.func @f(%condition: i1, %a: i32) -> i32 {
  %r = scf.if %condition -> i32 {
    %sum = arith.addi %a, %a : i32
    scf.yield %sum : i32
  } else {
    scf.yield %a : i32
  } {target}
  scf.if %condition {
    vector.print %a : i32
  } {skipped}
  return %r : i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.scf.take_assumed_branch %t : (!op) -> ()
    %skipped = transform.structured.match attributes {skipped} in %root : (!op) -> !op
    transform.scf.take_assumed_branch %skipped take_else_branch : (!op) -> ()
    transform.yield
  }
}
