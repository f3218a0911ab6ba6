// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines

!t = tensor<2xi32>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %one = arith.constant dense<[1, 2]> : !t
  %ten = arith.constant dense<[10, 20]> : !t

  // Before its condition, the loop doubles `a` in place and then adds `b`. From the second turn on,
  // the two are one tensor.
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

  // One thread swaps the two elements.
  %swapped = scf.forall (%i) in (1) shared_outs(%out = %one) -> !t {
    %first = tensor.extract_slice %out[0] [1] [1] : !t to tensor<1xi32>
    %second = tensor.extract_slice %out[1] [1] [1] : !t to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %first into %out[1] [1] [1] : tensor<1xi32> into !t
      tensor.parallel_insert_slice %second into %out[0] [1] [1] : tensor<1xi32> into !t
    }
  }
  // CHECK: ( 2, 1 )
  %w = vector.transfer_read %swapped[%c0], %pad : !t, vector<2xi32>
  vector.print %w : vector<2xi32>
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
