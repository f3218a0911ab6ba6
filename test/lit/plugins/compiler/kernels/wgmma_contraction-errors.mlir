// RUN: graft-opt %s --split-input-file --graft-interpreter --verify-diagnostics

func.func @f(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected 2 sizes in block_tile, got 1}}
    transform.graft.kernel.launch_wgmma_contraction %op {block_tile = [64]}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected a size of 0, 64, 128 or 256 in block_tile, got 96}}
    transform.graft.kernel.launch_wgmma_contraction %op {block_tile = [64, 96]}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected a cluster of 1, 2 or 4 blocks, got 3}}
    transform.graft.kernel.launch_wgmma_contraction %op {cluster = 3}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected wgmma.m64k16 in the hardware fact matrix_instructions}}
    transform.graft.kernel.launch_wgmma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<64x64xbf16>, %c: memref<64x64xf32>)
    attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16, bf16],
                                                         wgmma.m64k16 = [f16]}}} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<64x64xbf16>, memref<64x64xbf16>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected factors that are widened to f32 from one type that the hardware's wgmma.m64k16 takes}}
    transform.graft.kernel.launch_wgmma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<64x60xf16>, %c: memref<64x64xf32>)
    attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16, bf16],
                                                         wgmma.m64k16 = [f16]}}} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<64x60xf16>, memref<64x60xf16>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected factors that TMA can load}}
    transform.graft.kernel.launch_wgmma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<64x8192xf16>, %c: memref<64x64xf32>)
    attributes {graft.hardware = {matrix_instructions = {mma.sync.m16n8k16 = [f16, bf16],
                                                         wgmma.m64k16 = [f16]}}} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<64x8192xf16>, memref<64x8192xf16>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected enough tiles that the depth need not be split among blocks}}
    transform.graft.kernel.launch_wgmma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: memref<64x64xf16>, %c: memref<64x64xf32>)
    attributes {graft.hardware = {max_shared_bytes = 32768,
                                  matrix_instructions = {mma.sync.m16n8k16 = [f16, bf16],
                                                         wgmma.m64k16 = [f16]}}} {
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match interface{LinalgOp} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{expected two slabs to fit in the 32768 bytes of shared memory}}
    transform.graft.kernel.launch_wgmma_contraction %op
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
