// RUN: graft-opt %s --graft-plan-arena | FileCheck %s
// RUN: graft-opt %s --graft-plan-arena --graft-pass-pointers | FileCheck %s --check-prefix=POINTERS

!b = memref<20xf32>
!part = memref<4xf32, strided<[1], offset: ?>>

func.func private @step(!b, !b) attributes {graft.kernel}
func.func private @unknown(!b)

// POINTERS-LABEL: func private @part(%{{.*}}: !llvm.ptr, %{{.*}}: memref<?xf32>)
func.func private @part(%x: !part, %y: memref<?xf32>) attributes {graft.kernel} {
  return
}

// The third takes the place of the first, but not of one that its own call reads.
// CHECK-LABEL: func @chain
// CHECK: %[[ARENA:.*]] = memref.alloc() {{.*}} memref<256xi8>
// CHECK: memref.view %[[ARENA]][%c0]
// CHECK: memref.view %[[ARENA]][%c128]
// CHECK: memref.view %[[ARENA]][%c0_{{.*}}]
// POINTERS-LABEL: func @chain
// POINTERS-NOT: memref.view
// POINTERS: llvm.getelementptr %{{.*}}[128] : (!llvm.ptr) -> !llvm.ptr, i8
func.func @chain(%x: !b) {
  %a = memref.alloc() : !b
  call @step(%x, %a) : (!b, !b) -> ()
  %b = memref.alloc() : !b
  call @step(%a, %b) : (!b, !b) -> ()
  %c = memref.alloc() : !b
  call @step(%b, %c) : (!b, !b) -> ()
  return
}

// CHECK-LABEL: func @kept
// CHECK-NOT: memref.view
func.func @kept(%x: !b, %one: f32) -> !b {
  %looped = memref.alloc() : !b
  linalg.fill ins(%one : f32) outs(%looped : !b)
  %lent = memref.alloc() : !b
  call @unknown(%lent) : (!b) -> ()
  %returned = memref.alloc() : !b
  %alone = memref.alloc() : !b
  call @step(%alone, %returned) : (!b, !b) -> ()
  return %returned : !b
}

// POINTERS-LABEL: func @slice
// POINTERS: %[[AT:.*]] = llvm.getelementptr %{{.*}}[7] : (!llvm.ptr) -> !llvm.ptr, f32
// POINTERS: call @part(%[[AT]], %arg1)
func.func @slice(%x: !b, %y: memref<?xf32>) {
  %view = memref.subview %x[7] [4] [1] : !b to memref<4xf32, strided<[1], offset: 7>>
  %part = memref.cast %view : memref<4xf32, strided<[1], offset: 7>> to !part
  call @part(%part, %y) : (!part, memref<?xf32>) -> ()
  return
}
