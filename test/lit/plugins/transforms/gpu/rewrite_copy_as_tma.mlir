// RUN: graft-opt %s --transform-interpreter | FileCheck %s

!g = memref<8x32xf32>
!s = memref<8x32xf32, 3>

// CHECK-COUNT-3: nvgpu.tma.create.descriptor
// CHECK: gpu.launch
// CHECK:   nvgpu.mbarrier.init %{{.*}}, %c512
// CHECK:   arith.ori
// CHECK-COUNT-2: nvgpu.tma.async.load
// CHECK:   nvgpu.mbarrier.arrive.expect_tx %{{.*}}, %c2048
// CHECK:   nvgpu.mbarrier.try_wait.parity
// CHECK:   affine.for
// CHECK:     gpu.barrier
// CHECK:     nvgpu.mbarrier.init
// CHECK:     nvgpu.tma.async.load
func.func @f(%g: !g, %s: !s, %other: !s) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c16, %sz = %c1) {
    linalg.copy ins(%g : !g) outs(%s : !s)
    linalg.copy ins(%g : !g) outs(%other : !s)
    affine.for %i = 0 to 2 {
      linalg.copy ins(%g : !g) outs(%s : !s)
    }
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    transform.graft.nvgpu.rewrite_copy_as_tma %t : (!op) -> ()
    transform.yield
  }
}
