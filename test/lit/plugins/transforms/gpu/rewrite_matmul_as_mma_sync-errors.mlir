// RUN: graft-opt %s --transform-interpreter --split-input-file --verify-diagnostics

!a = memref<16x4xf32>
!b = memref<4x8xf32>
!c = memref<16x8xf32>

func.func @forms(%t: tensor<4x4xf32>, %m: memref<4x4xf32>, %b: !b, %c: !c) {
  // expected-note @below {{when applied to this op}}
  %0 = linalg.matmul ins(%t, %t : tensor<4x4xf32>, tensor<4x4xf32>) outs(%t : tensor<4x4xf32>) -> tensor<4x4xf32>
  // expected-note @below {{when applied to this op}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>,
                                 affine_map<(m, n, k) -> (m, n)>]
    ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%m, %b : memref<4x4xf32>, !b) outs(%b : !b)
  %a = memref.reinterpret_cast %c to offset: [0], sizes: [16, 4], strides: [4, 1] : !c to !a
  // expected-note @below {{when applied to this op}}
  linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

func.func @lanes(%a: !a, %b: !b, %c: !c) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %half = arith.cmpi ult, %tx, %c16 : index
    // expected-note @below {{this op tells the lanes apart}}
    scf.if %half {
      // expected-note @below {{when applied to this op}}
      linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)
    }
    %own = memref.alloca() : !c
    // expected-note @below {{when applied to this op}}
    linalg.matmul ins(%a, %b : !a, !b) outs(%own : !c)
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %t = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error @below {{expected a matmul on buffers, got one on tensors}}
    // expected-error @below {{expected the default indexing maps, got others}}
    // expected-error @below {{expected 16x8x16 on f16 or 16x8x4 on f32, got 'memref<4x4xf32>'}}
    // expected-error @below {{expected a result apart from the factors, got one that may overlap them}}
    // expected-error @below {{expected a block of whole warps, got 16 threads}}
    // expected-error @below {{expected every lane of a warp to reach the op}}
    // expected-error @below {{expected buffers that the lanes of a warp share, got one for each lane}}
    transform.graft.nvgpu.rewrite_matmul_as_mma_sync %t : (!op) -> ()
    transform.yield
  }
}
