// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines
// RUN: %{stock-scf} %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines

func.func @sum_of_squares(%from: index, %to: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %from to %to step %step iter_args(%so_far = %c0) -> index {
    %j = arith.addi %i, %c1 : index
    %square = arith.muli %j, %j : index
    %next = arith.addi %so_far, %square : index
    scf.yield %next : index
  }
  vector.print %sum : index
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %zero = arith.constant 0 : i32
  %start = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]> : vector<10xi32>
  %a = memref.alloca() : memref<10xi32>

  // Dynamic bounds and step: enough iterations, too few, none, and longer steps.
  // CHECK: 91
  // CHECK-NEXT: 1
  // CHECK-NEXT: 0
  // CHECK-NEXT: 565
  %c19 = arith.constant 19 : index
  call @sum_of_squares(%c0, %c6, %c1) : (index, index, index) -> ()
  call @sum_of_squares(%c0, %c1, %c1) : (index, index, index) -> ()
  call @sum_of_squares(%c6, %c0, %c1) : (index, index, index) -> ()
  call @sum_of_squares(%c0, %c19, %c4) : (index, index, index) -> ()

  // The second load waits for the store of its own iteration.
  // CHECK: 91
  vector.store %start, %a[%c0] : memref<10xi32>, vector<10xi32>
  %sum = scf.for %i = %c0 to %c6 step %c1 iter_args(%so_far = %zero) -> i32 {
    %x = memref.load %a[%i] : memref<10xi32>
    %square = arith.muli %x, %x : i32
    memref.store %square, %a[%i] : memref<10xi32>
    %y = memref.load %a[%i] : memref<10xi32>
    %next = arith.addi %so_far, %y : i32
    scf.yield %next : i32
  }
  vector.print %sum : i32

  // A store feeds the load of four iterations later, which leaves room for the stages.
  // CHECK: ( 1, 2, 3, 4, 2, 4, 6, 8, 4, 8 )
  vector.store %start, %a[%c0] : memref<10xi32>, vector<10xi32>
  scf.for %i = %c0 to %c6 step %c1 {
    %x = memref.load %a[%i] : memref<10xi32>
    %twice = arith.addi %x, %x : i32
    %j = arith.addi %i, %c4 : index
    memref.store %twice, %a[%j] : memref<10xi32>
  }
  %all = vector.load %a[%c0] : memref<10xi32>, vector<10xi32>
  vector.print %all : vector<10xi32>

  // No op of the body computes what is yielded.
  // CHECK: 14
  %r:3 = scf.for %i = %c0 to %c6 step %c1 iter_args(%x = %c0, %y = %c0, %z = %c0) -> (index, index, index) {
    %xy = arith.addi %x, %y : index
    %less = arith.subi %xy, %c1 : index
    %next = arith.addi %z, %less : index
    scf.yield %c1, %i, %next : index, index, index
  }
  %plus = arith.addi %r#2, %r#1 : index
  vector.print %plus : index

  // An unsigned counter whose values are also signed ones.
  // CHECK: 30
  %doubled = scf.for unsigned %i = %c0 to %c6 step %c1 iter_args(%so_far = %zero) -> i32 {
    %x = arith.index_castui %i : index to i32
    %twice = arith.addi %x, %x : i32
    %next = arith.addi %so_far, %twice : i32
    scf.yield %next : i32
  }
  vector.print %doubled : i32

  // The counter passes 127.
  // CHECK: 1440
  %from = arith.constant 100 : i8
  %to = arith.constant 200 : i8
  %step = arith.constant 22 : i8
  %total = scf.for unsigned %i = %from to %to step %step iter_args(%so_far = %zero) -> i32 : i8 {
    %x = arith.extui %i : i8 to i32
    %twice = arith.addi %x, %x : i32
    %next = arith.addi %so_far, %twice : i32
    scf.yield %next : i32
  }
  vector.print %total : i32
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    %new = transform.graft.loop.pipeline %t : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}
