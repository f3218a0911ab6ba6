// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | FileCheck %s

// The last op reads the first buffer through a cast, so the sum may not overwrite it.
// CHECK: linalg.negf
// CHECK-NEXT: bufferization.to_tensor %{{.*}} restrict :
!t = tensor<2xf32>
func.func @f(%a: !t) -> (!t, !t) {
  %p = linalg.negf {target} ins(%a : !t) outs(%a : !t) -> !t
  %sum = linalg.add ins(%a, %a : !t, !t) outs(%p : !t) -> !t
  %same = tensor.cast %p : !t to tensor<?xf32>
  %q = linalg.abs {target} ins(%same : tensor<?xf32>) outs(%a : !t) -> !t
  return %sum, %q : !t, !t
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %buffer, %new = transform.graft.structured.bufferize_to_allocation %t : !op
    transform.yield
  }
}
