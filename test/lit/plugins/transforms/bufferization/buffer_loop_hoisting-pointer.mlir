// RUN: graft-opt %s --graft-interpreter | FileCheck %s

!pointer = !ptr.ptr<#ptr.generic_space>

// The next iteration still has the address.
// CHECK: affine.for
// CHECK-NEXT: memref.alloc
func.func @f(%first: !pointer) -> !pointer {
  %last = affine.for %i = 0 to 4 iter_args(%earlier = %first) -> !pointer {
    %a = memref.alloc() : memref<i64, #ptr.generic_space>
    %p = ptr.to_ptr %a : memref<i64, #ptr.generic_space> -> !pointer
    affine.yield %p : !pointer
  }
  return %last : !pointer
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.bufferization.buffer_loop_hoisting %f : !op
    transform.yield
  }
}
