version: 1
description: From ops on buffers to loops, and on to the LLVM dialect.

pipeline:
  - name: loops
    passes: >-
      convert-linalg-to-loops,convert-bufferization-to-memref,
      convert-complex-to-standard,memref-expand,graft-expand-reshapes,expand-strided-metadata,
      affine-expand-index-ops,lower-affine
  - name: llvm
    passes: >-
      graft-prepare-llvm,math-expand-ops{ops=clampf},convert-math-to-funcs,
      convert-vector-to-llvm{force-32bit-vector-indices=false},
      convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts
