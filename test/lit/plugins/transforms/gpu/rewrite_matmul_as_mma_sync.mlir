// RUN: graft-opt %s --transform-interpreter | FileCheck %s

!a = memref<16x4xf32>
!b = memref<4x8xf32>
!c = memref<16x8xf32>

// CHECK-LABEL: func @first_of_two_warps
// CHECK: nvgpu.mma.sync{{.*}} {mmaShape = [16, 8, 4], tf32Enabled}
// CHECK-COUNT-4: memref.store
// CHECK-NOT: linalg.matmul
// CHECK: return
func.func @first_of_two_warps(%a: !a, %b: !b, %c: !c) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %first = arith.cmpi ult, %tx, %c32 : index
    scf.if %first {
      linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)
    }
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.graft.nvgpu.rewrite_matmul_as_mma_sync %t : (!op) -> ()
    transform.yield
  }
}
