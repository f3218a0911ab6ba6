version: 1
description: Payloads of numbers, as C99 source with a header.

params:
  cflags: {default: -O3, options: [-O2, -O3], help: What the device cc passes to the compiler.}

pipeline:
  # These two are Graft's, by their names. They leave Linalg ops on buffers.
  - include: stages/prepare
  - include: stages/bufferize
  - name: tile
    schedule: portable-c/tile.mlir
  - name: memory
    passes: graft-canonicalize,expand-realloc,lower-affine,graft-free-buffers
  # What the target translates: scf, scalar arith and math, and a few ops of memref.
  - name: loops
    passes: >-
      convert-linalg-to-loops,scf-forall-to-for,convert-bufferization-to-memref,
      inline{default-pipeline=},symbol-dce,math-expand-ops{ops=clampf},
      memref-expand,graft-expand-reshapes,expand-strided-metadata,
      affine-expand-index-ops,lower-affine,graft-canonicalize,cse

target: {kind: c}
emit: c
