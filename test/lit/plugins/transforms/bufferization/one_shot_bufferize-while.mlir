// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines

// Before its condition, the loop doubles `a` in place and then adds `b`. From the second turn on,
// the two are one tensor.

!t = tensor<2xi32>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %one = arith.constant dense<[1, 2]> : !t
  %ten = arith.constant dense<[10, 20]> : !t
  %r:2 = scf.while (%i = %c0, %a = %one, %b = %ten) : (index, !t, !t) -> (index, !t) {
    %twice = linalg.add ins(%a, %a : !t, !t) outs(%a : !t) -> !t
    %sum = linalg.add ins(%twice, %b : !t, !t) outs(%twice : !t) -> !t
    %more = arith.cmpi ult, %i, %c1 : index
    scf.condition(%more) %i, %sum : index, !t
  } do {
  ^bb0(%i: index, %sum: !t):
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %sum, %sum : index, !t, !t
  }
  // CHECK: ( 36, 72 )
  %v = vector.transfer_read %r#1[%c0], %pad : !t, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %main = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.bufferization.one_shot_bufferize %main {allow_return_allocs_from_loops = true}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
