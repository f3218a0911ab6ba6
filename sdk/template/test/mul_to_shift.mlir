// RUN: graft-opt %s --load-dialect-plugin=%plugin --graft-interpreter | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --transform-interpreter | FileCheck %s

// CHECK-LABEL: func.func @scale
// CHECK: %[[THREE:.+]] = arith.constant 3 : i32
// CHECK: arith.shli %arg0, %[[THREE]]
// CHECK: arith.muli %arg0, %c6
func.func @scale(%x: i32) -> (i32, i32) {
  %c8 = arith.constant 8 : i32
  %c6 = arith.constant 6 : i32
  %a = arith.muli %x, %c8 : i32
  %b = arith.muli %x, %c6 : i32
  return %a, %b : i32, i32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // The product with 6 is refused, and stays as it is.
    transform.sequence %root : !op failures(suppress) {
    ^bb0(%module: !op):
      %products = transform.structured.match ops{["arith.muli"]} in %module : (!op) -> !op
      %shifts = transform.plugin_name.mul_to_shift %products : (!op) -> !op
    }
    transform.yield
  }
}
