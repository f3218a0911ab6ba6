// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   | %{run} | FileCheck %s --match-full-lines

// The inner step is zero only where the outer loop does not run.
func.func @wide(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %count = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %c0) -> index {
    %row = scf.for %j = %c0 to %c8 step %n iter_args(%inner = %outer) -> index {
      %next = arith.addi %inner, %c1 : index
      scf.yield %next : index
    }
    scf.yield %row : index
  } {target}
  vector.print %count : index
  return
}

func.func @narrow(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %count = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %c0) -> i32 : i32 {
    %row = scf.for %j = %c0 to %c8 step %n iter_args(%inner = %outer) -> i32 : i32 {
      %next = arith.addi %inner, %c1 : i32
      scf.yield %next : i32
    }
    scf.yield %row : i32
  } {target}
  vector.print %count : i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %i0 = arith.constant 0 : i32
  %i3 = arith.constant 3 : i32
  // CHECK: 0
  call @wide(%c0) : (index) -> ()
  // CHECK-NEXT: 9
  call @wide(%c3) : (index) -> ()
  // CHECK-NEXT: 0
  call @narrow(%i0) : (i32) -> ()
  // CHECK-NEXT: 9
  call @narrow(%i3) : (i32) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.loop.coalesce %t : (!op) -> !op
    transform.yield
  }
}
