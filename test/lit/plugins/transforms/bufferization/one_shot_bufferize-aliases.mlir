// RUN: graft-opt %s --graft-interpreter --test-transform-dialect-erase-schedule -o %t
// RUN: %{run} < %t | FileCheck %s --match-full-lines
// RUN: FileCheck %s --check-prefix=IR < %t

!t = tensor<2xi32>

ml_program.global private mutable @state(dense<[1, 2]> : !t) : !t

func.func private @constant() -> !t {
  %t = arith.constant dense<[1, 2]> : !t
  return %t : !t
}

func.func private @forward() -> !t {
  %t = call @constant() : () -> !t
  return %t : !t
}

func.func private @with_slice(%x: i32) -> (!t, tensor<1xi32>) {
  %t = tensor.from_elements %x, %x : !t
  %s = tensor.extract_slice %t[0] [1] [1] : !t to tensor<1xi32>
  return %t, %s : !t, tensor<1xi32>
}

func.func private @twice(%t: !t) -> (!t, !t) {
  return %t, %t : !t, !t
}

func.func private @store(%t: !t) {
  ml_program.global_store @state = %t : !t
  return
}

func.func private @print(%t: !t) {
  %c0 = arith.constant 0 : index
  %x = tensor.extract %t[%c0] : !t
  vector.print %x : i32
  return
}

// What is only read, and before any store, needs no copy.
// IR-LABEL: func @reads
// IR-NOT: memref.alloc
// IR: return
func.func @reads() -> i32 {
  %c0 = arith.constant 0 : index
  %loaded = ml_program.global_load @state : !t
  %x = tensor.extract %loaded[%c0] : !t
  %t = call @forward() : () -> !t
  call @print(%t) : (!t) -> ()
  ml_program.global_store @state = %t : !t
  return %x : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %three = arith.constant 3 : i32
  %nine = arith.constant 9 : i32

  // CHECK: 9
  %constant = call @forward() : () -> !t
  %written = tensor.insert %nine into %constant[%c0] : !t
  call @print(%written) : (!t) -> ()

  // CHECK-NEXT: 9
  // CHECK-NEXT: 3
  %views:2 = call @with_slice(%three) : (i32) -> (!t, tensor<1xi32>)
  %whole = tensor.insert %nine into %views#0[%c0] : !t
  call @print(%whole) : (!t) -> ()
  %part = tensor.extract %views#1[%c0] : tensor<1xi32>
  vector.print %part : i32

  // The argument is copied, and both results are that copy.
  // CHECK-NEXT: 9
  // CHECK-NEXT: 5
  %five = arith.constant dense<5> : !t
  %pair:2 = call @twice(%five) : (!t) -> (!t, !t)
  %first = tensor.insert %nine into %pair#0[%c0] : !t
  call @print(%first) : (!t) -> ()
  call @print(%pair#1) : (!t) -> ()

  // CHECK-NEXT: 1
  // CHECK-NEXT: 5
  %old = ml_program.global_load @state : !t
  ml_program.global_store @state = %five : !t
  %newer = ml_program.global_load @state : !t
  call @store(%written) : (!t) -> ()
  call @print(%old) : (!t) -> ()
  call @print(%newer) : (!t) -> ()

  // The reduction is empty, but only at run time.
  // CHECK-NEXT: 5
  %none = tensor.empty(%c0) : tensor<2x?xi32>
  %last = linalg.reduce ins(%none : tensor<2x?xi32>) outs(%five : !t) dimensions = [1]
    (%in: i32, %out: i32) {
      linalg.yield %in : i32
    }
  call @print(%last) : (!t) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %done = transform.graft.bufferization.one_shot_bufferize %root
      {bufferize_function_boundaries = true} : (!op) -> !op
    transform.yield
  }
}
