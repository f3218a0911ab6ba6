// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --check-prefix=VALUE

// CHECK: func private @g(%arg0: i64 {my.last}, %arg1: i32) -> (i64, i32) attributes {no_inline}
func.func private @g(%a: i32, %b: i32, %c: i64 {my.last}) -> (i32, i64) attributes {no_inline} {
  %sum = arith.addi %a, %b : i32
  cf.br ^exit
^exit:
  return %sum, %c : i32, i64
}

// VALUE:      6
// VALUE-NEXT: 5
// VALUE-NEXT: 12
func.func @main() {
  %x = arith.constant 3 : i32
  %y = arith.constant 5 : i64
  %r:2 = call @g(%x, %x, %y) : (i32, i32, i64) -> (i32, i64)
  %s:2 = call @g(%r#0, %r#0, %y) : (i32, i32, i64) -> (i32, i64)
  vector.print %r#0 : i32
  vector.print %r#1 : i64
  vector.print %s#0 : i32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "main"} in %root : (!op) -> !op
    %top = transform.get_parent_op %f : (!op) -> !op
    %m, %g = transform.graft.func.replace_func_signature @g args_interchange = [2, 0, 1]
      results_interchange = [1, 0] at %top {adjust_func_calls} : (!op) -> (!op, !op)
    %n, %h = transform.graft.func.deduplicate_func_args @g at %m : (!op) -> (!op, !op)
    transform.yield
  }
}
