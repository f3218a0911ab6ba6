// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   | %{run} | FileCheck %s

// MLIR's simplifier would make `(d floordiv s) * 4` of the trip count.
// CHECK: 4
func.func @f(%s: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  scf.for %d = %c4 to %c8 step %c4 {
    %rows = affine.apply affine_map<(d)[s] -> (d floordiv s + d mod s)>(%d)[%s]
    %count = scf.for %i = %c0 to %rows step %c1 iter_args(%outer = %c0) -> index {
      %row = scf.for %j = %c0 to %c2 step %c1 iter_args(%inner = %outer) -> index {
        %next = arith.addi %inner, %c1 : index
        scf.yield %next : index
      }
      scf.yield %row : index
    } {target}
    vector.print %count : index
  }
  return
}

func.func @main() {
  %two = arith.constant 2 : index
  call @f(%two) : (index) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %one = transform.graft.loop.coalesce %t : (!op) -> !op
    transform.yield
  }
}
