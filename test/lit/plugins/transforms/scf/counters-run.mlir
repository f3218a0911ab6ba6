// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines
// RUN: %{stock-scf} %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --match-full-lines

// Each function runs three loops, which are peeled at the back, peeled at the front and
// unrolled. A loop appends its counter values, as three digits each, to one number.

func.func @append(%number: i64, %digits: i64) -> i64 {
  %thousand = arith.constant 1000 : i64
  %shifted = arith.muli %number, %thousand : i64
  %sum = arith.addi %shifted, %digits : i64
  return %sum : i64
}

func.func @print(%a: i64, %b: i64, %c: i64) {
  %all = vector.from_elements %a, %b, %c : vector<3xi64>
  vector.print %all : vector<3xi64>
  return
}

func.func @index(%from: index, %to: index, %step: index) {
  %zero = arith.constant 0 : i64
  %back = scf.for %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 {
    %wide = arith.index_cast %i : index to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {back}
  %front = scf.for %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 {
    %wide = arith.index_cast %i : index to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {front}
  %unrolled = scf.for %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 {
    %wide = arith.index_cast %i : index to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {unrolled}
  call @print(%back, %front, %unrolled) : (i64, i64, i64) -> ()
  return
}

func.func @signed(%from: i8, %to: i8, %step: i8) {
  %zero = arith.constant 0 : i64
  %back = scf.for %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 : i8 {
    %wide = arith.extsi %i : i8 to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {back}
  %front = scf.for %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 : i8 {
    %wide = arith.extsi %i : i8 to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {front}
  %unrolled = scf.for %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 : i8 {
    %wide = arith.extsi %i : i8 to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {unrolled}
  call @print(%back, %front, %unrolled) : (i64, i64, i64) -> ()
  return
}

func.func @unsigned(%from: i8, %to: i8, %step: i8) {
  %zero = arith.constant 0 : i64
  %back = scf.for unsigned %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 : i8 {
    %wide = arith.extui %i : i8 to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {back}
  %front = scf.for unsigned %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 : i8 {
    %wide = arith.extui %i : i8 to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {front}
  %unrolled = scf.for unsigned %i = %from to %to step %step iter_args(%so_far = %zero) -> i64 : i8 {
    %wide = arith.extui %i : i8 to i64
    %next = func.call @append(%so_far, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  } {unrolled}
  call @print(%back, %front, %unrolled) : (i64, i64, i64) -> ()
  return
}

// The two arguments change places in each iteration.
func.func @affine(%from: index, %to: index) {
  %r:2 = affine.for %i = %from to %to iter_args(%a = %from, %b = %to) -> (index, index) {
    affine.yield %b, %a : index, index
  } {unrolled}
  vector.print %r#0 : index
  return
}

func.func @main() {
  // The range does not fit in a signed index.
  // CHECK: ( 1708983987856736256, 1708983987856736256, 1708983987856736256 )
  %least = arith.constant -9223372036854775808 : index
  %far = arith.constant 1000000000000000000 : index
  %leap = arith.constant 5000000000000000000 : index
  call @index(%least, %far, %leap) : (index, index, index) -> ()
  // CHECK: ( 1003005007009, 1003005007009, 1003005007009 )
  %from0 = arith.constant 1 : index
  %to0 = arith.constant 10 : index
  %step0 = arith.constant 2 : index
  call @index(%from0, %to0, %step0) : (index, index, index) -> ()
  // CHECK: ( 0, 0, 0 )
  %from1 = arith.constant 9 : index
  %to1 = arith.constant 2 : index
  %step1 = arith.constant 2 : index
  call @index(%from1, %to1, %step1) : (index, index, index) -> ()
  // CHECK: ( 0, 0, 0 )
  %from2 = arith.constant 4 : index
  %to2 = arith.constant 4 : index
  %step2 = arith.constant 2 : index
  call @index(%from2, %to2, %step2) : (index, index, index) -> ()
  // CHECK: ( -100055009965, -100055009965, -100055009965 )
  %from3 = arith.constant -100 : i8
  %to3 = arith.constant 60 : i8
  %step3 = arith.constant 45 : i8
  call @signed(%from3, %to3, %step3) : (i8, i8, i8) -> ()
  // CHECK: ( 0, 0, 0 )
  %from4 = arith.constant 127 : i8
  %to4 = arith.constant 0 : i8
  %step4 = arith.constant 2 : i8
  call @signed(%from4, %to4, %step4) : (i8, i8, i8) -> ()
  // CHECK: ( 100123146169192, 100123146169192, 100123146169192 )
  %from5 = arith.constant 100 : i8
  %to5 = arith.constant 200 : i8
  %step5 = arith.constant 23 : i8
  call @unsigned(%from5, %to5, %step5) : (i8, i8, i8) -> ()
  // CHECK: ( 0, 0, 0 )
  %from6 = arith.constant 200 : i8
  %to6 = arith.constant 100 : i8
  %step6 = arith.constant 7 : i8
  call @unsigned(%from6, %to6, %step6) : (i8, i8, i8) -> ()
  // CHECK: 9
  %from7 = arith.constant 2 : index
  %to7 = arith.constant 9 : index
  call @affine(%from7, %to7) : (index, index) -> ()
  // CHECK: 9
  %from8 = arith.constant 9 : index
  %to8 = arith.constant 2 : index
  call @affine(%from8, %to8) : (index, index) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %back = transform.structured.match attributes {back} in %root : (!op) -> !transform.op<"scf.for">
    %b:2 = transform.graft.loop.peel %back : (!transform.op<"scf.for">) -> (!op, !op)
    %front = transform.structured.match attributes {front} in %root : (!op) -> !transform.op<"scf.for">
    %f:2 = transform.graft.loop.peel %front {peel_front = true} : (!transform.op<"scf.for">) -> (!op, !op)
    %unrolled = transform.structured.match attributes {unrolled} in %root : (!op) -> !op
    transform.graft.loop.unroll %unrolled {factor = 3} : !op
    transform.yield
  }
}
