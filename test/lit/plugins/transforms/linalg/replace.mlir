// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: %{stock-linalg} %s --transform-interpreter | FileCheck %s

// CHECK-NOT: @unused
// CHECK: module attributes {test.empty}
func.func private @unused() attributes {old} {
  call @unused() : () -> ()
  return
}

// CHECK: func.func @user
// CHECK-NEXT: %[[C:.*]] = arith.constant {new} 2
// CHECK-NEXT: return %[[C]]
func.func @user() -> index {
  %c = arith.constant 1 : index
  return %c : index
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // This matches the constant in the region below too.
    %constants = transform.structured.match ops{["arith.constant"]} in %root : (!op) -> !op
    %new = transform.graft.structured.replace %constants {
      %c = arith.constant 2 : index
    } : (!op) -> !op
    transform.annotate %new "new" : !op
    %unused = transform.structured.match attributes {old} in %root : (!op) -> !op
    %1 = transform.graft.structured.replace %unused {
      builtin.module attributes {test.empty} {}
    } : (!op) -> !op
    transform.yield
  }
}
