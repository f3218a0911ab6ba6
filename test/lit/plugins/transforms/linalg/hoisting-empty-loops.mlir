// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   | %{run} | FileCheck %s --match-full-lines

// The range of the first loop's counter must not show that the second loop runs.
func.func @earlier_counter(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant dense<[1, 2]> : vector<2xi32>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%unused = %c0) -> index {
    scf.yield %i : index
  }
  %end = arith.addi %last, %n : index
  %r = scf.for %i = %last to %end step %c1 iter_args(%v = %start) -> vector<2xi32> {
    %first = vector.extract %v[0] : i32 from vector<2xi32>
    %twice = arith.addi %first, %first : i32
    %next = vector.broadcast %twice : i32 to vector<2xi32>
    scf.yield %next : vector<2xi32>
  }
  vector.print %r : vector<2xi32>
  return
}

// The inner step is zero only where the outer loop does not run.
func.func @unreached_step(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %a = arith.constant dense<[5, 6]> : tensor<2xi32>
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %c2 step %n {
      %part = tensor.extract_slice %a[%j] [1] [1] : tensor<2xi32> to tensor<1xi32>
      %padded = tensor.pad %part low[0] high[1] {
      ^bb0(%k: index):
        tensor.yield %zero : i32
      } : tensor<1xi32> to tensor<2xi32>
      %first = tensor.extract %padded[%c0] : tensor<2xi32>
      vector.print %first : i32
    }
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK: ( 1, 2 )
  call @earlier_counter(%c0) : (index) -> ()
  call @unreached_step(%c0) : (index) -> ()
  // CHECK-NEXT: 5
  // CHECK-NEXT: 6
  call @unreached_step(%c1) : (index) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.graft.structured.hoist_pad %pad by 2 loops : (!op) -> !op
    %f = transform.structured.match attributes {sym_name = "earlier_counter"} in %root
      : (!op) -> !op
    transform.graft.structured.hoist_redundant_vector_broadcasts %f : (!op) -> !op
    transform.yield
  }
}
