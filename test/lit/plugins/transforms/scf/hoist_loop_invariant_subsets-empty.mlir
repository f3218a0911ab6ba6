// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | mlir-opt --split-input-file | FileCheck %s

// CHECK: affine.for
// CHECK-COUNT-2: tensor.extract_slice
func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
  %r = affine.for %i = 0 to 4 iter_args(%t = %a) -> tensor<4xf32> {
    %first = tensor.extract_slice %t[0] [0] [1] : tensor<4xf32> to tensor<0xf32>
    %second = tensor.extract_slice %t[0] [0] [1] : tensor<4xf32> to tensor<0xf32>
    %sum = arith.addf %first, %second : tensor<0xf32>
    %next = tensor.insert_slice %sum into %t[0] [0] [1] : tensor<0xf32> into tensor<4xf32>
    affine.yield %next : tensor<4xf32>
  } {target}
  return %r : tensor<4xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    transform.graft.loop.hoist_loop_invariant_subsets %t : !op
    transform.yield
  }
}
