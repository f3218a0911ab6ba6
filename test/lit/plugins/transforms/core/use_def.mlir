// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t

// CHECK: arith.muli {{.*}} {producer}
// CHECK-NEXT: arith.addi
// CHECK-NEXT: return {consumer}
func.func @f(%a: i32) -> i32 {
  %square = arith.muli %a, %a : i32
  %sum = arith.addi %a, %square {target} : i32
  return %sum : i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %consumer = transform.get_consumers_of_result %t[0] : (!op) -> !op
    transform.annotate %consumer "consumer" : !op
    %one = transform.param.constant 1 : i64 -> !transform.param<i64>
    %producer = transform.graft.get_producer_of_operand %t params(operand_number = %one)
      : (!op, !transform.param<i64>) -> !op
    transform.annotate %producer "producer" : !op
    transform.yield
  }
}
