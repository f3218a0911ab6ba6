version: 1
description: From tensors to fused Linalg ops on buffers, each ready to become a kernel.

plugins: [core, linalg, bufferization]

pipeline:
  - name: fuse
    part: decompose
    passes: graft-elementwise-to-linalg,graft-decompose
  - name: fuse
    part: elementwise
    schedule: ../schedules/fuse.mlir
