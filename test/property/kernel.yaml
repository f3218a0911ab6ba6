version: 1
description: Compiles the launches that a schedule has already made.

extends: cuda

pipeline:
  - replace: prepare
    passes: func.func(convert-linalg-to-loops)
  - replace: tile
    passes: fold-memref-alias-ops,expand-strided-metadata
  - replace: map
    schedule: kernel.mlir
