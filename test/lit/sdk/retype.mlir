// RUN: graft-opt %s --split-input-file --transform-interpreter | FileCheck %s
// RUN: %{stock-test} %s --split-input-file --transform-interpreter | FileCheck %s

!op = !transform.any_op
// CHECK: %{{.+}}:2 = builtin.unrealized_conversion_cast %arg0 : i32 to f32, i1 {kept}
func.func @f(%x: i32) {
  %r = builtin.unrealized_conversion_cast %x : i32 to i64 {kept}
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %c = transform.structured.match ops{["builtin.unrealized_conversion_cast"]} in %root : (!op) -> !op
    %r = transform.graft.test_retype %c to [f32, i1] : (!op) -> !op
    transform.yield
  }
}
