// RUN: graft-opt %s --transform-interpreter | FileCheck %s
// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | %{run} | FileCheck %s --check-prefix=VALUE

// CHECK-LABEL: func @nested
// CHECK:      %[[HEAP:.*]] = memref.alloc() : memref<i32>
// CHECK-NEXT: memref.alloca() : memref<i32>
// CHECK-NEXT: affine.for
// CHECK-NEXT:   memref.alloc(%{{.*}}) : memref<?xi32>
// CHECK-NEXT:   affine.for
// CHECK:        }
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %[[HEAP]]
func.func @nested(%x: i32) {
  affine.for %i = 1 to 2 {
    affine.for %j = 0 to 2 {
      %stack = memref.alloca() : memref<i32>
      %heap = memref.alloc() : memref<i32>
      %sized = memref.alloc(%i) : memref<?xi32>
      memref.store %x, %stack[] : memref<i32>
      memref.copy %stack, %heap : memref<i32> to memref<i32>
      func.call @show(%heap) : (memref<i32>) -> ()
      memref.dealloc %heap : memref<i32>
    }
  }
  return
}

func.func @show(%m: memref<i32>) {
  %x = memref.load %m[] : memref<i32>
  vector.print %x : i32
  return
}

func.func @keep(%m: memref<i32>, %table: memref<2xmemref<i32>>, %i: index) {
  memref.store %m, %table[%i] : memref<2xmemref<i32>>
  return
}

// CHECK-LABEL: func @kept_by_callee
// CHECK:      affine.for
// CHECK-NEXT:   memref.alloc()
func.func @kept_by_callee() {
  %table = memref.alloc() : memref<2xmemref<i32>>
  affine.for %i = 0 to 2 {
    %t = memref.alloc() : memref<i32>
    %x = arith.index_cast %i : index to i32
    memref.store %x, %t[] : memref<i32>
    func.call @keep(%t, %table, %i) : (memref<i32>, memref<2xmemref<i32>>, index) -> ()
  }
  %first = affine.load %table[0] : memref<2xmemref<i32>>
  func.call @show(%first) : (memref<i32>) -> ()
  return
}

// CHECK-LABEL: func @stays
// CHECK:      affine.for
// CHECK-NEXT:   memref.alloc()
// CHECK:      affine.parallel
// CHECK-NEXT:   memref.alloc()
// CHECK:      affine.for
// CHECK-NEXT:   memref.alloc()
func.func @stays(%first: memref<i32>, %c: i1) {
  %last = affine.for %i = 0 to 2 iter_args(%old = %first) -> memref<i32> {
    %t = memref.alloc() : memref<i32>
    %either = arith.select %c, %t, %old : memref<i32>
    affine.yield %either : memref<i32>
  }
  affine.parallel (%i) = (0) to (2) {
    %t = memref.alloc() : memref<i32>
  }
  affine.for %i = 0 to 2 {
    %t = memref.alloc() : memref<i32>
    scf.if %c {
      memref.dealloc %t : memref<i32>
    }
  }
  return
}

// CHECK-LABEL: func @may_not_run
// CHECK:      %[[SIZE:.*]] = arith.maxsi
// CHECK-NEXT: memref.alloca(%[[SIZE]])
// CHECK-NEXT: affine.for
func.func @may_not_run(%n: index) {
  affine.for %i = 0 to %n {
    %t = memref.alloca(%n) : memref<?xi32>
  }
  return
}

// VALUE:      7
// VALUE-NEXT: 7
// VALUE-NEXT: 0
func.func @main() {
  %x = arith.constant 7 : i32
  func.call @nested(%x) : (i32) -> ()
  func.call @kept_by_callee() : () -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.graft.bufferization.buffer_loop_hoisting %f : !op
    transform.yield
  }
}
