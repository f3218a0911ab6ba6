version: 1
description: From any payload to outlined kernels in the gpu dialect.

plugins: [core, linalg, gpu, memref, bufferization]

params:
  inline_pads: {default: 1, help: 1 to have a convolution pad its input as it reads it; 0 for a kernel of its own.}

pipeline:
  - name: prepare
    part: signature
    include: prepare.yaml
  - name: prepare
    part: canonicalize
    # MLIR inlines no affine op into a loop or a branch.
    passes: >-
      graft-if-present{dialect=func.call pipeline="lower-affine,inline{default-pipeline=},symbol-dce"},
      graft-canonicalize
  - name: tile
    part: flatten
    passes: graft-flatten-control-flow
  - name: tile
    include: fuse.yaml
  - name: tile
    part: control-flow
    passes: graft-check-sizes,graft-launch-control-flow{analyze}
  - name: tile
    part: kernels
    schedule: ../schedules/gpu-kernels.mlir
  - name: map
    schedule: ../schedules/gpu-map.mlir
  - name: outline
    part: modules
    passes: >-
      graft-sink-into-launches,
      graft-if-present{dialect=math.ipowi,math.fpowi
                       pipeline="convert-math-to-funcs{min-width-of-fpowi-exponent=33}"},
      gpu-kernel-outlining,graft-merge-kernels,graft-expand-kernel-arguments,symbol-dce
  - name: outline
    part: kernels
    passes: >-
      graft-if-present{dialect=complex pipeline="gpu.module(convert-complex-to-standard)"},
      graft-if-present{dialect=math.clampf pipeline="gpu.module(math-expand-ops{ops=clampf})"},
      graft-if-present{dialect=memref.expand_shape,memref.subview pipeline="gpu.module(graft-expand-reshapes)"},
      gpu.module(expand-strided-metadata),
      graft-if-present{dialect=affine pipeline="gpu.module(affine-expand-index-ops,lower-affine)"},
      gpu.module(cse)
