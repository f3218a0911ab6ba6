version: 1
description: Contractions of static shape, with their elementwise ops, for NVIDIA GPUs.

plugins: [core, linalg, gpu, memref, bufferization]

params:
  chip: {default: sm_80, help: The GPU's architecture.}
  tile_m: {default: 128, options: [32, 64, 128], help: Rows of a block's tile.}
  tile_n: {default: 64, options: [32, 64, 128], help: Columns of a block's tile.}
  tile_k: {default: 16, options: [8, 16, 32], help: Depth of the tiles in shared memory.}
  thread_m: {default: 8, options: [4, 8], help: Rows of a thread's register tile.}
  thread_n: {default: 4, options: [4, 8], help: Columns of a thread's register tile.}

pipeline:
  - name: prepare
    passes: inline,symbol-dce,graft-buffer-signature,graft-check-extents
  - name: tile
    include: stages/fuse.yaml
  - name: tile
    schedule: schedules/gpu-kernels.mlir
  - name: map
    schedule: schedules/gpu-map.mlir
  - name: outline
    passes: >-
      graft-sink-into-launches,gpu-kernel-outlining,graft-expand-kernel-arguments,symbol-dce,
      gpu.module(expand-strided-metadata,lower-affine,cse)
  - name: nvvm
    passes: >-
      gpu.module(convert-scf-to-cf,convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv},
      convert-vector-to-llvm,convert-arith-to-llvm,convert-ub-to-llvm,canonicalize,cse,
      reconcile-unrealized-casts)

target: {kind: cuda, chip: "${chip}"}
emit: cubin
