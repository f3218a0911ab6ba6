// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// Control always gets past a barrier and a forall, so the first division may leave.
// CHECK: arith.floordivsi %arg0, %arg1
// CHECK-NEXT: affine.for
// CHECK: cf.assert
// CHECK-NEXT: arith.floordivsi %arg1, %arg0
func.func @f(%a: i32, %b: i32, %holds: i1, %t: tensor<1xf32>) {
  affine.for %i = 0 to 4 {
    gpu.barrier
    %same = scf.forall (%j) in (%i) shared_outs(%out = %t) -> tensor<1xf32> {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %t into %out[%j] [1] [1] : tensor<1xf32> into tensor<1xf32>
      }
    }
    %first = arith.floordivsi %a, %b : i32
    cf.assert %holds, "expected a divisor"
    %second = arith.floordivsi %b, %a : i32
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.apply_licm to %t : !op
    transform.yield
  }
}

// -----

// Each of these divides by a number that may be zero when the loop does not run.
// CHECK-LABEL: @divisions
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.if
// CHECK: affine.for
// CHECK: tosa.intdiv
func.func @divisions(%n: index, %s: index, %a: tensor<2xi32>, %b: tensor<2xi32>) {
  affine.for %i = 0 to %s {
    affine.if affine_set<()[n, s] : (n mod s == 0)>()[%n, %s] {
    }
    affine.for %j = 0 to affine_map<()[n, s] -> (n floordiv s)>()[%n, %s] {
    }
    %q = tosa.intdiv %a, %b : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.apply_licm to %t : !op
    transform.yield
  }
}
