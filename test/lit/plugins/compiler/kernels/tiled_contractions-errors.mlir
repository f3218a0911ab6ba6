// RUN: graft-opt %s --split-input-file --graft-interpreter --verify-diagnostics

func.func @f(%a: memref<16x16xf32>, %c: memref<16x16xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected 3 sizes in block_tile, got 2}}
    transform.graft.kernel.launch_fma_contraction %op {block_tile = [8, 8]}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<16x16xf16>, %c: memref<16x16xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<16x16xf16>, memref<16x16xf16>) outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected mma.sync.m16n8k16 in the hardware fact matrix_instructions}}
    transform.graft.kernel.launch_mma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<16x16xbf16>, %c: memref<16x16xf32>)
    attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16]}}} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<16x16xbf16>, memref<16x16xbf16>) outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected factors that are widened to f32 or i32 from one type that mma.sync takes}}
    transform.graft.kernel.match_mma_contraction %op : !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<16x16xf32>, %c: memref<16x16xf32>)
    attributes {graft.hardware = {max_shared_bytes = 16}} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected at most 16 bytes of shared memory}}
    transform.graft.kernel.launch_fma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<16x16xf32>, %c: memref<16x16xf32>)
    attributes {graft.hardware = {matrix_instructions = [f16]}} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected matrix_instructions to be a dictionary of lists of types, got [f16]}}
    transform.graft.kernel.launch_fma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<16x16xf32>, %c: memref<16x16xf32>)
    attributes {graft.hardware = {async_copy = 2}} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %a : memref<16x16xf32>, memref<16x16xf32>) outs(%c : memref<16x16xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected async_copy to be true or false, got 2}}
    transform.graft.kernel.launch_fma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
