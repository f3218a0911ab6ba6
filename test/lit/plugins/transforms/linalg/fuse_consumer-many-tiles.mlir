// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | FileCheck %s

// CHECK: scf.for
// CHECK: linalg.exp {{.*}} -> tensor<2xf32>
!t = tensor<16777216xf32>
func.func @f(%a: !t, %pair: tensor<2xf32>) -> !t {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = arith.constant 16777216 : index
  %p = scf.for %i = %c0 to %n step %c2 iter_args(%out = %a) -> !t {
    %next = tensor.insert_slice %pair into %out[%i] [2] [1] : tensor<2xf32> into !t
    scf.yield %next : !t
  }
  %r = linalg.exp {target} ins(%p : !t) outs(%a : !t) -> !t
  return %r : !t
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %0:2 = transform.graft.structured.fuse_consumer %t into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
