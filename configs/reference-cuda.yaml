version: 1
description: Kernels as they are written, with no schedule; what graft-run checks GPU code against.

extends: cuda

pipeline:
  - replace: prepare
    include: stages/reference.yaml
  # The host only launches kernels, so it can make no call and run no loop. Launching a loop
  # leaves copies of what it carries, which the second round launches.
  - replace: tile
    passes: >-
      graft-check-inlining,inline{default-pipeline=},symbol-dce,
      graft-reference-decompose,graft-reference-bufferize,lower-affine,
      graft-reference-loops,graft-launch-control-flow,graft-reference-loops,graft-launch-control-flow,
      graft-if-present{dialect=vector pipeline="
        func.func(lower-vector-mask,graft-prepare-vectors,lower-vector-multi-reduction,
                  convert-vector-to-scf{full-unroll})"}
  - replace: map
    passes: graft-expand-reshapes,expand-strided-metadata,lower-affine
  # The simulator checks the accesses to memory.
  - before: nvvm
    name: nvgpu
    passes: >-
      gpu.module(graft-reference-guard{undefined=${undefined} bounds=false},
      graft-reference-shared-memory,graft-prepare-nvvm,convert-nvgpu-to-nvvm)
  - replace: nvvm
    passes: >-
      gpu.module(convert-scf-to-cf,convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv},
      convert-vector-to-llvm,convert-math-to-llvm,convert-complex-to-llvm,convert-arith-to-llvm,
      convert-ub-to-llvm,reconcile-unrealized-casts)
