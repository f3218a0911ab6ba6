version: 1
description: From tensors to fused Linalg ops on buffers, each ready to become a kernel.

plugins: [core, linalg, bufferization]

pipeline:
  - name: fuse
    passes: convert-elementwise-to-linalg,graft-decompose
  - name: fuse
    schedule: ../schedules/fuse.mlir
