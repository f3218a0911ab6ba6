version: 1
description: Lowers kernels that are written by hand.

pipeline:
  - passes: graft-buffer-signature,canonicalize,gpu-launch-sink-index-computations
  - passes: gpu-kernel-outlining,symbol-dce
  - passes: >-
      gpu.module(convert-nvgpu-to-nvvm,lower-affine,convert-scf-to-cf,
      convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv},convert-vector-to-llvm,
      convert-arith-to-llvm,convert-ub-to-llvm,canonicalize,reconcile-unrealized-casts)

target: {kind: cuda, chip: sm_80}
