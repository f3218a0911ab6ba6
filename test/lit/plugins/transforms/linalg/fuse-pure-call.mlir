// RUN: graft-opt %s --transform-interpreter | FileCheck %s

// Of two calls, only the one that can reach no effect is fused.

func.func private @square(%x: i32) -> i32 {
  %r = arith.muli %x, %x : i32
  return %r : i32
}

func.func private @fourth(%x: i32) -> i32 {
  %square = call @square(%x) : (i32) -> i32
  %r = call @square(%square) : (i32) -> i32
  return %r : i32
}

func.func private @unknown(%x: i32) -> i32

func.func private @indirect(%x: i32) -> i32 {
  %r = call @unknown(%x) : (i32) -> i32
  return %r : i32
}

// CHECK-LABEL: func @f(
// CHECK: scf.forall
// CHECK-NOT: @indirect
// CHECK: call @fourth
// CHECK-NEXT: arith.addi
func.func @f(%x: i32, %out: memref<4xi32>) {
  %pure = call @fourth(%x) : (i32) -> i32
  %impure = call @indirect(%x) : (i32) -> i32
  scf.forall (%i) in (4) {
    %sum = arith.addi %pure, %impure : i32
    memref.store %sum, %out[%i] : memref<4xi32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %f = transform.structured.match attributes {sym_name = "f"} in %root : (!op) -> !op
    %calls = transform.structured.match ops{["func.call"]} in %f : (!op) -> !op
    %loop = transform.structured.match ops{["scf.forall"]} in %f : (!op) -> !op
    transform.sequence %calls : !op failures(suppress) {
    ^bb0(%producers: !op):
      %r:2 = transform.graft.structured.fuse_into_containing_op %producers into %loop
        : (!op, !op) -> (!op, !op)
    }
    transform.yield
  }
}
