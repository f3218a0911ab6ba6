// RUN: graft-opt %s --graft-reference-lifetimes --graft-reference-outline \
// RUN:   --graft-reference-loops=interchange | FileCheck %s

// CHECK-LABEL: func.func @layers
// CHECK:      %[[MIDDLE:.*]] = memref.alloc()
// CHECK-NEXT: call @[[PRODUCT:.*]](%arg0, %arg1, %[[MIDDLE]])
// CHECK-NEXT: call @[[PRODUCT]](%[[MIDDLE]], %arg1, %arg0)
// CHECK-NEXT: memref.dealloc %[[MIDDLE]]

// CHECK:      func.func private @[[PRODUCT]]
// CHECK:      scf.for %[[I:[^ ]*]] =
// CHECK-NEXT:   scf.for %[[K:[^ ]*]] =
// CHECK-NEXT:     scf.for %[[J:[^ ]*]] =
// CHECK-NEXT:       memref.load %arg0[%[[I]], %[[K]]]
// CHECK-NEXT:       memref.load %arg1[%[[K]], %[[J]]]
// CHECK-NOT:  func.func
!m = memref<64x64xf32>
func.func @layers(%x: !m, %w: !m) {
  %middle = memref.alloca() : !m
  linalg.matmul ins(%x, %w : !m, !m) outs(%middle : !m)
  linalg.matmul ins(%middle, %w : !m, !m) outs(%x : !m)
  return
}
