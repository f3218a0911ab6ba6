// RUN: graft-opt %s --split-input-file --graft-interpreter --canonicalize | FileCheck %s

// 16 tiles of 64 threads go to the 3 blocks that the hardware has.
// CHECK-LABEL: func @sizes
// CHECK: gpu.launch blocks({{.*}}) in (%{{[^ ]*}} = %c3{{[_,].*}}) threads({{.*}}) in (%{{[^ ]*}} = %c64
func.func @sizes(%a: memref<64x64xf32>, %c: memref<64x64xf32>)
    attributes {graft.hardware = {max_blocks = 3}} {
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.launch_fma_contraction %op {block_tile = [16, 16, 2], thread_tile = [2, 2]}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// CHECK-LABEL: func @asynchronous
// CHECK: gpu.dynamic_shared_memory
// CHECK: nvgpu.device_async_copy
// CHECK: nvvm.mma.sync
func.func @asynchronous(%a: memref<16x16xf16>, %c: memref<16x16xf32>)
    attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16]},
                                  async_copy = true, static_shared_bytes = 1024}} {
  linalg.matmul ins(%a, %a : memref<16x16xf16>, memref<16x16xf16>) outs(%c : memref<16x16xf32>)
  return
}

// CHECK-LABEL: func @through_registers
// CHECK-NOT: {{async|dynamic_shared_memory}}
// CHECK: nvvm.mma.sync
func.func @through_registers(%a: memref<16x16xf16>, %c: memref<16x16xf32>)
    attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16]}}} {
  linalg.matmul ins(%a, %a : memref<16x16xf16>, memref<16x16xf16>) outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.launch_mma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// Without a chip, launch_contraction stays off the tensor cores of the module.
// CHECK-LABEL: func @no_chip
// CHECK-NOT: nvvm
// CHECK: return
func.func @no_chip(%a: memref<16x16xf16>, %c: memref<16x16xf32>)
    attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16]}}} {
  linalg.matmul ins(%a, %a : memref<16x16xf16>, memref<16x16xf16>) outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.launch_contraction %op {thread_m = 2, thread_n = 2}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// The reduction has no shuffles, and only the threads that 256 bytes serve.
// CHECK-LABEL: func @reduction
// CHECK: threads({{.*}}) in (%{{[^ ]*}} = %c64
// CHECK-NOT: gpu.shuffle
// CHECK: return
func.func @reduction(%a: memref<1024xf32>, %sum: memref<f32>)
    attributes {graft.hardware = {warp_size = 0, static_shared_bytes = 256}} {
  linalg.reduce { arith.addf } ins(%a : memref<1024xf32>) outs(%sum : memref<f32>) dimensions = [0]
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.launch_reduction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
