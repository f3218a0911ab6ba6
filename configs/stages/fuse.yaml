version: 1
description: From tensors to fused Linalg ops on buffers, each ready to become a kernel.

plugins: [core, linalg, bufferization]

pipeline:
  - name: fuse
    passes: graft-decompose,convert-elementwise-to-linalg
  - name: fuse
    schedule: ../schedules/fuse.mlir
