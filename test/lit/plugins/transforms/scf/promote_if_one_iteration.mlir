// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: FileCheck %s < %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT --match-full-lines

// CHECK-LABEL: func @counters
func.func @counters(%from: i8) {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  %step = arith.constant 9 : i8
  // The range does not fit in the counter, and is not empty.
  // CHECK: scf.for
  // CHECK: }
  scf.for %i = %low to %high step %step : i8 {
    vector.print %i : i8
  } {target}
  // CHECK-NEXT: arith.addi
  // CHECK-NEXT: vector.print %arg0
  // CHECK-NEXT: return
  scf.for %i = %high to %low step %step : i8 {
    vector.print %i : i8
  } {target}
  %to = arith.addi %from, %step overflow<nsw> : i8
  scf.for %i = %from to %to step %step : i8 {
    vector.print %i : i8
  } {target}
  return
}

// An affine dimension cannot take the place of a symbol.
// CHECK-LABEL: func @symbol
// CHECK: affine.for %[[FROM:.*]] = 0 to 4
// CHECK-NOT: scf.for
// CHECK: arith.muli %[[FROM]], %c2
func.func @symbol() {
  %c1 = arith.constant 1 : index
  affine.for %from = 0 to 4 {
    %to = arith.addi %from, %c1 overflow<nsw> : index
    scf.for %i = %from to %to step %c1 {
      %twice = affine.apply affine_map<()[s] -> (2 * s)>()[%i]
      vector.print %twice : index
    } {target}
  }
  return
}

// CHECK-LABEL: func @main
// CHECK-NOT: scf.forall
func.func @main() {
  %pair = arith.constant dense<[1, 2]> : tensor<2xi32>
  %zeros = arith.constant dense<0> : tensor<4xi32>
  %r:2 = scf.forall (%i) in (1) shared_outs(%a = %zeros, %b = %zeros)
      -> (tensor<4xi32>, tensor<4xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %pair into %b[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
      tensor.parallel_insert_slice %pair into %a[1] [2] [1] : tensor<2xi32> into tensor<4xi32>
      tensor.parallel_insert_slice %pair into %b[2] [2] [1] : tensor<2xi32> into tensor<4xi32>
    }
  } {target}
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  // OUT: ( 0, 1, 2, 0 )
  %first = vector.transfer_read %r#0[%c0], %zero : tensor<4xi32>, vector<4xi32>
  vector.print %first : vector<4xi32>
  // OUT-NEXT: ( 1, 2, 1, 2 )
  %second = vector.transfer_read %r#1[%c0], %zero : tensor<4xi32>, vector<4xi32>
  vector.print %second : vector<4xi32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.loop.promote_if_one_iteration %t : !op
    transform.yield
  }
}
