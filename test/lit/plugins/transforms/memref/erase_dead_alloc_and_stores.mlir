// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --check-prefix=VALUE

!m = memref<4xi32>
!v = vector<2xi32>
memref.global "private" @g : !m = dense<0>

// CHECK-LABEL: func @forwarded
// CHECK-NOT: memref.alloc
// CHECK-NOT: vector.transfer
// CHECK: return %arg0
func.func @forwarded(%v: !v, %w: !v, %pad: i32) -> !v {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloc() : !m
  vector.transfer_write %v, %t[%c0] {in_bounds = [true]} : !v, !m
  vector.transfer_write %w, %t[%c2] {in_bounds = [true]} : !v, !m
  func.call @peek() : () -> ()
  %r = vector.transfer_read %t[%c0], %pad {in_bounds = [true]} : !m, !v
  memref.dealloc %t : !m
  return %r : !v
}

// CHECK-LABEL: func @overwritten
// CHECK-NOT: vector.transfer_write %arg0
// CHECK: vector.transfer_write %arg1
func.func @overwritten(%v: !v, %w: !v, %m: !m, %i: index) {
  vector.transfer_write %v, %m[%i] : !v, !m
  vector.transfer_write %w, %m[%i] : !v, !m
  return
}

// CHECK-LABEL: func @callee_may_write
// CHECK: vector.transfer_read
func.func @callee_may_write(%v: !v, %i: index, %pad: i32, %m: !m) -> !v {
  vector.transfer_write %v, %m[%i] {in_bounds = [true]} : !v, !m
  func.call @peek() : () -> ()
  %r = vector.transfer_read %m[%i], %pad {in_bounds = [true]} : !m, !v
  return %r : !v
}

// CHECK-LABEL: func @peek
func.func @peek() {
  %g = memref.get_global @g : !m
  func.call @show(%g) : (!m) -> ()
  return
}

func.func @show(%m: !m) {
  %x = affine.load %m[0] : !m
  vector.print %x : i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %v = arith.constant dense<1> : !v
  %w = arith.constant dense<2> : !v
  %x = arith.constant 3 : i32
  %g = memref.get_global @g : !m

  // VALUE: 1
  vector.transfer_write %v, %g[%c0] {in_bounds = [true]} : !v, !m
  func.call @peek() : () -> ()
  vector.transfer_write %w, %g[%c0] {in_bounds = [true]} : !v, !m

  // VALUE-NEXT: ( 3, 2 )
  %again = memref.get_global @g : !m
  memref.store %x, %again[%c0] : !m
  %r = vector.transfer_read %g[%c0], %x {in_bounds = [true]} : !m, !v
  vector.print %r : !v

  // VALUE-NEXT: 3
  %passed = memref.alloca() : !m
  memref.store %x, %passed[%c0] : !m
  func.call @show(%passed) : (!m) -> ()

  // VALUE-NEXT: 3
  %table = memref.alloca() : memref<!m>
  %kept = memref.alloca() : !m
  memref.store %x, %kept[%c0] : !m
  memref.store %kept, %table[] : memref<!m>
  %back = memref.load %table[] : memref<!m>
  func.call @show(%back) : (!m) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.memref.erase_dead_alloc_and_stores %f : (!op) -> ()
    transform.yield
  }
}
