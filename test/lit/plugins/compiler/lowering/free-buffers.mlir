// RUN: graft-opt %s --graft-free-buffers | FileCheck %s

func.func private @use(memref<8xf32>, memref<8xf32>)

// A loop that carries a buffer delays no other: neither before it, nor in it, nor after it.
// CHECK-LABEL: func.func @loop
// CHECK: %[[A:.+]] = memref.alloc
// CHECK-NEXT: %[[B:.+]] = memref.alloc
// CHECK-NEXT: call @use(%[[A]], %[[B]])
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: %[[LOOP:.+]]:2 = scf.for
// CHECK-NEXT:   %[[T:.+]] = memref.alloc
// CHECK-NEXT:   call @use
// CHECK-NEXT:   call @use
// CHECK-NEXT:   memref.dealloc %[[T]]
// CHECK-NEXT:   memref.alloc
// CHECK:        scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: call @use(%[[LOOP]]#0
// CHECK-DAG:  memref.dealloc %[[B]]
// CHECK-DAG:  scf.if %[[LOOP]]#1
// CHECK: %[[C:.+]] = memref.alloc
// CHECK-NEXT: call @use
// CHECK-NEXT: memref.dealloc %[[C]]
// CHECK-NEXT: return
func.func @loop(%x: memref<8xf32>, %from: index, %to: index, %step: index) {
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  call @use(%a, %b) : (memref<8xf32>, memref<8xf32>) -> ()
  %last = scf.for %i = %from to %to step %step iter_args(%old = %b) -> memref<8xf32> {
    %t = memref.alloc() : memref<8xf32>
    func.call @use(%old, %t) : (memref<8xf32>, memref<8xf32>) -> ()
    func.call @use(%t, %x) : (memref<8xf32>, memref<8xf32>) -> ()
    %new = memref.alloc() : memref<8xf32>
    func.call @use(%x, %new) : (memref<8xf32>, memref<8xf32>) -> ()
    scf.yield %new : memref<8xf32>
  }
  call @use(%last, %x) : (memref<8xf32>, memref<8xf32>) -> ()
  %c = memref.alloc() : memref<8xf32>
  call @use(%x, %c) : (memref<8xf32>, memref<8xf32>) -> ()
  return
}

// Either buffer may be the one that is returned.
// CHECK-LABEL: func.func @selected
// CHECK-NOT: memref.dealloc
// CHECK: call @use(%arg1, %arg1)
// CHECK-COUNT-2: memref.dealloc
func.func @selected(%first: i1, %x: memref<8xf32>) -> memref<8xf32> {
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  %chosen = arith.select %first, %a, %b : memref<8xf32>
  call @use(%x, %x) : (memref<8xf32>, memref<8xf32>) -> ()
  return %chosen : memref<8xf32>
}
