// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// CHECK-LABEL: func @static
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %c6 step
// CHECK-NEXT: affine.delinearize_index %[[I]] into (2, 3)
// CHECK-NOT: scf.for
func.func @static() -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c10 = arith.constant 10 : index
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%outer = %c0) -> index {
    %s = scf.for %j = %c0 to %c3 step %c1 iter_args(%inner = %outer) -> index {
      %shifted = arith.muli %inner, %c10 : index
      %digit = arith.addi %i, %j : index
      %next = arith.addi %shifted, %digit : index
      scf.yield %next : index
    }
    scf.yield %s : index
  } {target}
  return %r : index
}

// The product fits in neither counter, and both ranges may be inverted.
// CHECK-LABEL: func @narrow
// CHECK: scf.for {{.*}} -> (i32) {
// CHECK-NOT: scf.for
func.func @narrow(%n: i8, %m: i16) -> i32 {
  %low = arith.constant -100 : i8
  %one = arith.constant 1 : i8
  %from = arith.constant 0 : i16
  %by = arith.constant 2 : i16
  %zero = arith.constant 0 : i32
  %r = scf.for %i = %low to %n step %one iter_args(%outer = %zero) -> i32 : i8 {
    %s = scf.for %j = %from to %m step %by iter_args(%inner = %outer) -> i32 : i16 {
      %wide = arith.extsi %i : i8 to i32
      %next = arith.addi %inner, %wide : i32
      scf.yield %next : i32
    }
    scf.yield %s : i32
  } {target}
  return %r : i32
}

// CHECK-LABEL: func @affine
// CHECK: affine.max
// CHECK: affine.for
// CHECK-NOT: affine.for
func.func @affine(%n: index, %m: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = affine.for %i = 0 to %n iter_args(%outer = %c0) -> index {
    %s = affine.for %j = 0 to %m iter_args(%inner = %outer) -> index {
      %next = arith.addi %inner, %c1 : index
      affine.yield %next : index
    }
    affine.yield %s : index
  } {target}
  return %r : index
}

func.func @main() {
  // OUT: 12123
  %digits = call @static() : () -> index
  vector.print %digits : index
  // 150 times the sum from -100 to 99.
  // OUT-NEXT: -15000
  %n = arith.constant 100 : i8
  %m = arith.constant 300 : i16
  %sum = call @narrow(%n, %m) : (i8, i16) -> i32
  vector.print %sum : i32
  // OUT-NEXT: 9
  %three = arith.constant 3 : index
  %square = call @affine(%three, %three) : (index, index) -> index
  vector.print %square : index
  // OUT-NEXT: 0
  %negative = arith.constant -3 : index
  %none = call @affine(%negative, %negative) : (index, index) -> index
  vector.print %none : index
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.loop.coalesce %t : (!op) -> !op
    transform.yield
  }
}
