version: 1
description: From tensors to buffers.

plugins: [core, bufferization]

pipeline:
  - name: decompose
    passes: graft-elementwise-to-linalg,graft-decompose
  - name: bufferize
    schedule: ../schedules/bufferize.mlir
