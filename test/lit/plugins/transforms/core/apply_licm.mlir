// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// CHECK-LABEL: func @may_be_empty
// CHECK: arith.muli
// CHECK-NEXT: tensor.extract %{{.*}}[%c3]
// CHECK-NEXT: affine.for
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: arith.floordivsi
func.func @may_be_empty(%a: tensor<4xi32>, %at: index, %x: i32, %n: index) -> i32 {
  %c3 = arith.constant 3 : index
  %r = affine.for %i = 0 to %n iter_args(%so_far = %x) -> i32 {
    %square = arith.muli %x, %x : i32
    %inside = tensor.extract %a[%c3] : tensor<4xi32>
    %anywhere = tensor.extract %a[%at] : tensor<4xi32>
    %quotient = arith.floordivsi %inside, %square : i32
    %next = arith.addi %anywhere, %quotient : i32
    affine.yield %next : i32
  } {target}
  return %r : i32
}

// CHECK-LABEL: func @runs
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: affine.for
// CHECK-NEXT: cf.assert
// CHECK-NEXT: arith.floordivsi
func.func @runs(%a: tensor<4xi32>, %at: index, %x: i32, %is_nonzero: i1) {
  affine.for %i = 0 to 2 {
    %anywhere = tensor.extract %a[%at] : tensor<4xi32>
    cf.assert %is_nonzero, "division by zero"
    %quotient = arith.floordivsi %anywhere, %x : i32
    vector.print %quotient : i32
  } {target}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %a = arith.constant dense<1> : tensor<4xi32>
  %far = arith.constant 100000000000 : index
  %zero = arith.constant 0 : i32
  // OUT: 0
  %r = call @may_be_empty(%a, %far, %zero, %c0) : (tensor<4xi32>, index, i32, index) -> i32
  vector.print %r : i32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.apply_licm to %t : !op
    transform.yield
  }
}
