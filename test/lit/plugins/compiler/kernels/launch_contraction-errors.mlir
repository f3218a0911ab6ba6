// RUN: graft-opt %s --split-input-file --graft-interpreter --verify-diagnostics

func.func @f(%a: memref<256x256xf32>, %c: memref<256x256xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<256x256xf32>, memref<256x256xf32>) outs(%c : memref<256x256xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{thread_n must divide tile_n: expected a positive multiple of 8, got 20}}
    transform.graft.kernel.launch_contraction %op {tile_n = 20, thread_n = 8}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<256x256xf32>, %c: memref<256x256xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<256x256xf32>, memref<256x256xf32>) outs(%c : memref<256x256xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{mma_warp_m must divide mma_tile_m: expected a positive multiple of 64, got 32}}
    transform.graft.kernel.launch_contraction %op {mma_tile_m = 32, mma_warp_m = 64}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<256x256xf32>, %c: memref<256x256xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<256x256xf32>, memref<256x256xf32>) outs(%c : memref<256x256xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected mma_tile_k to be 0, 16, 32, 64, 128 or 256, got 48}}
    transform.graft.kernel.launch_contraction %op {mma_tile_k = 48}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<256x256xf32>, %c: memref<256x256xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<256x256xf32>, memref<256x256xf32>) outs(%c : memref<256x256xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected at most 1024 threads in a block, but these tile sizes take 2048}}
    transform.graft.kernel.launch_contraction %op {tile_m = 64, tile_n = 64, thread_m = 1, thread_n = 2}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<256x256xf32>, %c: memref<256x256xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<256x256xf32>, memref<256x256xf32>) outs(%c : memref<256x256xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected at most 100 bytes of shared memory, but the smallest tiles take 320}}
    transform.graft.kernel.launch_contraction %op {shared_bytes = 100}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.exp ins(%a : memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected a reduction in which each point of the parallel loops has its own element}}
    transform.graft.kernel.launch_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
