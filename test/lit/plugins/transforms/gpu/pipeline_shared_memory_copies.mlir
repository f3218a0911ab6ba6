// RUN: graft-opt %s --transform-interpreter | FileCheck %s

!g = memref<64xf32>
!s = memref<2x4xf32, 3>

// The copy that reuses a buffer now follows its read at once, so it gets a barrier.
// CHECK-LABEL: func @overruns
// CHECK-COUNT-2: nvgpu.device_async_copy
// CHECK: scf.for
// CHECK:   nvgpu.device_async_wait %{{.*}} {numGroups = 1 : i32}
// CHECK:   gpu.barrier
// CHECK:   memref.load
// CHECK:   gpu.barrier
// CHECK:   %[[COUNT:.*]] = arith.select
// CHECK:   nvgpu.device_async_copy {{.*}}, 4, %[[COUNT]]
// CHECK-NOT: nvgpu.device_async_wait
func.func @overruns(%g: !g) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %s = memref.alloc() : !s
  scf.for %i = %c0 to %c64 step %c4 {
    %turn = affine.apply affine_map<(i) -> ((i floordiv 4) mod 2)>(%i)
    %copy = nvgpu.device_async_copy %g[%i], %s[%turn, %c0], 4 : !g to !s
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    %x = memref.load %s[%turn, %c0] : !s
  }
  return
}

// Zeros would overwrite what the caller can see.
// CHECK-LABEL: func @peeled
// CHECK: scf.yield
// CHECK: nvgpu.device_async_wait %{{.*}} {numGroups = 1 : i32}
// CHECK: nvgpu.device_async_wait %{{.*}} {numGroups = 0 : i32}
func.func @peeled(%g: !g, %s: !s) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c4 {
    %turn = affine.apply affine_map<(i) -> ((i floordiv 4) mod 2)>(%i)
    %copy = nvgpu.device_async_copy %g[%i], %s[%turn, %c0], 4 : !g to !s
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    %x = memref.load %s[%turn, %c0] : !s
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %new = transform.graft.nvgpu.pipeline_shared_memory_copies failures(suppress) %t {depth = 2} : (!op) -> !op
    transform.yield
  }
}
