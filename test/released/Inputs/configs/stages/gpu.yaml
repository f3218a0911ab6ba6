version: 1
description: From any payload to outlined kernels in the gpu dialect.

plugins: [core, linalg, gpu, memref, bufferization]

pipeline:
  - include: prepare.yaml
  - name: prepare
    passes: canonicalize
  - name: tile
    passes: graft-flatten-control-flow
  - name: tile
    include: fuse.yaml
  - name: tile
    passes: graft-launch-control-flow
  - name: tile
    schedule: ../schedules/gpu-kernels.mlir
  - name: map
    schedule: ../schedules/gpu-map.mlir
  - name: outline
    passes: >-
      graft-sink-into-launches,
      graft-if-present{dialect=math pipeline="convert-math-to-funcs{min-width-of-fpowi-exponent=33}"},
      gpu-kernel-outlining,graft-merge-kernels,graft-expand-kernel-arguments,symbol-dce,
      gpu.module(convert-complex-to-standard,math-expand-ops{ops=clampf},graft-expand-reshapes,
      expand-strided-metadata,affine-expand-index-ops,lower-affine,cse)
