version: 1
description: Kernels as they are written, with no schedule; what graft-run checks GPU code against.

extends: cuda

pipeline:
  - replace: tile
    passes: >-
      func.func(scf-forall-to-for,convert-linalg-to-loops,lower-vector-mask,
      lower-vector-multi-reduction,convert-vector-to-scf{full-unroll})
  - replace: map
    passes: graft-expand-reshapes,expand-strided-metadata,lower-affine,canonicalize
  - before: nvvm
    name: nvgpu
    passes: gpu.module(convert-nvgpu-to-nvvm)
