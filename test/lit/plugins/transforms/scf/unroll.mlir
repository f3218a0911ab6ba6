// RUN: graft-opt %s --transform-interpreter --split-input-file | FileCheck %s
// RUN: %{stock-scf} %s --transform-interpreter --split-input-file | FileCheck %s

// CHECK-LABEL: func @with_rest
// CHECK: scf.for %{{.*}} = %c0 to %c8 step %c4
// CHECK-COUNT-4: vector.print
// CHECK-NEXT: }
// CHECK-NEXT: scf.for %{{.*}} = %c8 to %c10 step %c1
func.func @with_rest() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c0 to %c10 step %c1 {
    vector.print %i : index
  }
  return
}

// CHECK-LABEL: func @factor_above_trip_count
// CHECK-NOT: affine.for
// CHECK-COUNT-3: vector.print
// CHECK-NEXT: return
func.func @factor_above_trip_count() {
  affine.for %i = 0 to 3 {
    vector.print %i : index
  }
  return
}

// CHECK-LABEL: func @divisible_min
// CHECK: affine.for %{{.*}} = 0 to min {{.*}} step 2
// CHECK-NOT: affine.for
// CHECK: return
func.func @divisible_min(%n: index) {
  affine.for %i = 0 to min affine_map<()[n] -> (2 * n, 16)>()[%n] {
    vector.print %i : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for", "affine.for"]} in %root : (!op) -> !op
    %four = transform.param.constant 4 -> !transform.any_param
    %many = transform.param.constant 1000000000 -> !transform.any_param
    %two = transform.param.constant 2 -> !transform.any_param
    %each = transform.merge_handles %four, %many, %two : !transform.any_param
    transform.graft.loop.unroll %t params(factor = %each : !transform.any_param) : !op
    transform.yield
  }
}
