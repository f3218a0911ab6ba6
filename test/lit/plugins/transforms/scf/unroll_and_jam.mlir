// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// Each element needs the one above it and the one to its left, which the copies keep in order.
// CHECK-LABEL: func @wavefront
// CHECK: affine.for %{{.*}} = 1 to 3 {
// CHECK-COUNT-2: affine.store
// CHECK-NEXT: }
func.func @wavefront(%a: memref<3x3xi32>) {
  affine.for %i = 1 to 3 {
    affine.for %j = 1 to 3 {
      %above = affine.load %a[%i - 1, %j] : memref<3x3xi32>
      %left = affine.load %a[%i, %j - 1] : memref<3x3xi32>
      %sum = arith.addi %above, %left : i32
      affine.store %sum, %a[%i, %j] : memref<3x3xi32>
    }
  } {target}
  return
}

// The sum is computed in two parts, and its start counts once.
// CHECK-LABEL: func @sum
// CHECK: %[[PARTS:.*]]:2 = scf.for
// CHECK: arith.addi %[[PARTS]]#0, %[[PARTS]]#1
func.func @sum(%n: i32, %start: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = scf.for %i = %zero to %n step %one iter_args(%outer = %start) -> i32 : i32 {
    %s = scf.for %j = %zero to %n step %one iter_args(%inner = %outer) -> i32 : i32 {
      %next = arith.addi %inner, %i : i32
      scf.yield %next : i32
    }
    scf.yield %s : i32
  } {target}
  return %r : i32
}

// This is no reduction, so it passes from copy to copy. The bounds leave an iteration over.
// CHECK-LABEL: func @digits
// CHECK: affine.for %{{.*}} = max {{.*}} step 2
// CHECK-NEXT: affine.if
func.func @digits(%from: index, %to: index) -> index {
  %c0 = arith.constant 0 : index
  %c10 = arith.constant 10 : index
  %r = affine.for %i = max affine_map<()[s] -> (s, 1)>()[%from]
      to min affine_map<()[s] -> (s, 9)>()[%to] iter_args(%so_far = %c0) -> index {
    %shifted = arith.muli %so_far, %c10 : index
    %next = arith.addi %shifted, %i : index
    affine.yield %next : index
  } {target}
  return %r : index
}

// CHECK-LABEL: func @vectors
// CHECK: arith.constant dense<1> : vector<2xi32>
func.func @vectors(%x: vector<2xi32>) -> vector<2xi32> {
  %r = affine.for %i = 0 to 2 iter_args(%outer = %x) -> vector<2xi32> {
    %s = affine.for %j = 0 to 2 iter_args(%inner = %outer) -> vector<2xi32> {
      %next = arith.muli %inner, %x : vector<2xi32>
      affine.yield %next : vector<2xi32>
    }
    affine.yield %s : vector<2xi32>
  } {target}
  return %r : vector<2xi32>
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %a = memref.alloca() : memref<3x3xi32>
  %one = arith.constant 1 : i32
  linalg.fill ins(%one : i32) outs(%a : memref<3x3xi32>)
  call @wavefront(%a) : (memref<3x3xi32>) -> ()
  // OUT: 6
  %corner = memref.load %a[%c2, %c2] : memref<3x3xi32>
  vector.print %corner : i32
  // OUT-NEXT: 51
  %five = arith.constant 5 : i32
  %sum = call @sum(%five, %one) : (i32, i32) -> i32
  vector.print %sum : i32
  // OUT-NEXT: 23456
  %digits = call @digits(%c2, %c7) : (index, index) -> index
  vector.print %digits : index
  // OUT-NEXT: ( 32, 243 )
  %bases = arith.constant dense<[2, 3]> : vector<2xi32>
  %powers = call @vectors(%bases) : (vector<2xi32>) -> vector<2xi32>
  vector.print %powers : vector<2xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %two = transform.param.constant 2 : i64 -> !transform.param<i64>
    transform.graft.loop.unroll_and_jam %t params(factor = %two : !transform.param<i64>) : !op
    transform.yield
  }
}
