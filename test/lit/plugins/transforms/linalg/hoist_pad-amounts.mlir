// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// The amount is negative where the loop does not run.
// CHECK: scf.if
// CHECK: tensor.pad
// CHECK: scf.for
func.func @f(%a: tensor<?xf32>, %init: tensor<4xf32>, %zero: f32) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %r = scf.for %i = %n to %c5 step %c1 iter_args(%sum = %init) -> tensor<4xf32> {
    %rest = affine.apply affine_map<()[n] -> (4 - n)>()[%n]
    %padded = tensor.pad %a low[0] high[%rest] {
    ^bb0(%j: index):
      tensor.yield %zero : f32
    } {target} : tensor<?xf32> to tensor<4xf32>
    %next = arith.addf %sum, %padded : tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.structured.hoist_pad %t by 1 loops : (!op) -> !op
    transform.yield
  }
}
