version: 1
description: From tensors to buffers.

plugins: [core, bufferization]

pipeline:
  - name: decompose
    passes: graft-decompose,convert-elementwise-to-linalg
  - name: bufferize
    schedule: ../schedules/bufferize.mlir
