// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule \
// RUN:   --split-input-file | FileCheck %s

// The loop makes no group, so each wait must still cover the one from before.
// CHECK: vector.transfer_read
// CHECK: scf.for
// CHECK: nvgpu.device_async_wait
// CHECK-NOT: numGroups
func.func @f(%a: memref<16xf32>, %tile: memref<4xf32, 3>, %o: memref<16xf32>, %pad: f32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %copy = nvgpu.device_async_copy %a[%c0], %tile[%c0], 4 : memref<16xf32> to memref<4xf32, 3>
  %group = nvgpu.device_async_create_group %copy
  scf.for %i = %c0 to %c16 step %c4 {
    %v = vector.transfer_read %a[%i], %pad {in_bounds = [true]} : memref<16xf32>, vector<4xf32>
    vector.transfer_write %v, %o[%i] {in_bounds = [true]} : vector<4xf32>, memref<16xf32>
    nvgpu.device_async_wait %group
  } {target}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match attributes {target} in %root : (!op) -> !op
    %new = transform.graft.nvgpu.pipeline_shared_memory_copies failures(propagate) %t {depth = 2}
      : (!op) -> !op
    transform.yield
  }
}
