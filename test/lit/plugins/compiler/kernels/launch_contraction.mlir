// RUN: graft-opt %s --split-input-file --graft-interpreter --canonicalize | FileCheck %s

// Whole tiles need no guards, and the fill is gone.
// CHECK-LABEL: func @whole
// CHECK-NOT: linalg.
// CHECK: gpu.launch {{.*}} workgroup
// CHECK-NOT: scf.if
// CHECK: scf.for
// CHECK-NOT: scf.if
// CHECK: arith.mulf {{.*}} fastmath<contract> : vector<4xf32>
// CHECK: gpu.barrier
// CHECK-NOT: gpu.barrier
// CHECK-NOT: scf.if
// CHECK-COUNT-4: vector.store {{.*}} : memref<32x32xf32>, vector<4xf32>
// CHECK-NOT: linalg.
// CHECK: return
func.func @whole(%a: memref<32x8xf32>, %b: memref<8x32xf32>, %c: memref<32x32xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<32x32xf32>)
  linalg.matmul ins(%a, %b : memref<32x8xf32>, memref<8x32xf32>) outs(%c : memref<32x32xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.launch_contraction %op {tile_k = 2, thread_m = 4, thread_n = 4}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// A device without vectors, tensor cores or large grids.
// CHECK-LABEL: func @portable
// CHECK: gpu.launch blocks({{.*}}) in (%[[BLOCKS:[a-z0-9]+]] = %c3,
// CHECK-NOT: {{vector|nvvm|reinterpret_cast}}
// CHECK: scf.for {{.*}} step %[[BLOCKS]]
// CHECK-NOT: {{vector|nvvm|reinterpret_cast}}
// CHECK: gpu.terminator
func.func @portable(%a: memref<32x8xf16>, %b: memref<8x32xf16>, %c: memref<32x32xf32>) {
  linalg.matmul ins(%a, %b : memref<32x8xf16>, memref<8x32xf16>) outs(%c : memref<32x32xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.launch_contraction %op {tile_m = 8, tile_n = 8, vector_bytes = 4, max_blocks = 3}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// The left view starts 4 bytes past an aligned address, so its copies are that wide.
// CHECK-LABEL: func @views
// CHECK: nvgpu.device_async_copy {{.*}}, 2 :
// CHECK: nvgpu.device_async_copy {{.*}}, 8 {bypassL1}
// CHECK: nvgpu.ldmatrix {{.*}} transpose = false
// CHECK: nvgpu.ldmatrix {{.*}} transpose = true
// CHECK: nvvm.mma.sync
func.func @views(%all: memref<16x64xf16>, %b: memref<32x16xf16>, %c: memref<16x16xf32>) {
  %a = memref.subview %all[0, 2] [16, 32] [1, 1] : memref<16x64xf16> to memref<16x32xf16, strided<[64, 1], offset: 2>>
  linalg.matmul ins(%a, %b : memref<16x32xf16, strided<[64, 1], offset: 2>>, memref<32x16xf16>)
                outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.launch_contraction %op {chip = "sm_80"} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// The buffer of a tensor argument is not one that was allocated before it.
// CHECK-LABEL: func @tensors
// CHECK: memref.alloc
// CHECK-NOT: linalg.
// CHECK: gpu.launch
// CHECK-NOT: linalg.
// CHECK: return
func.func @tensors(%a: tensor<32x8xf32>, %b: tensor<8x32xf32>) -> tensor<32x32xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<32x32xf32>
  %c = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
  %r = linalg.matmul ins(%a, %b : tensor<32x8xf32>, tensor<8x32xf32>)
                     outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.structured.assign_buffers %f : (!transform.any_op) -> !transform.any_op
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.graft.kernel.launch_contraction %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
