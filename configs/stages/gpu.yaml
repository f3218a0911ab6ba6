version: 1
description: From any payload to outlined kernels in the gpu dialect.

plugins: [core, linalg, gpu, memref, bufferization]

pipeline:
  - include: prepare.yaml
  - name: prepare
    passes: canonicalize
  - name: tile
    include: fuse.yaml
  - name: tile
    schedule: ../schedules/gpu-kernels.mlir
  - name: map
    schedule: ../schedules/gpu-map.mlir
  - name: outline
    passes: >-
      graft-sink-into-launches,gpu-kernel-outlining,graft-expand-kernel-arguments,symbol-dce,
      gpu.module(expand-strided-metadata,lower-affine,cse)
