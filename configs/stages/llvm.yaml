version: 1
description: From ops on buffers to loops, and on to the LLVM dialect.

pipeline:
  - name: loops
    passes: >-
      graft-if-present{dialect=linalg pipeline=convert-linalg-to-loops},
      graft-if-present{dialect=bufferization pipeline=convert-bufferization-to-memref},
      graft-if-present{dialect=complex pipeline=convert-complex-to-standard},
      graft-if-present{dialect=memref.reshape,memref.atomic_rmw pipeline=memref-expand},
      graft-if-present{dialect=memref.subview,memref.expand_shape,memref.collapse_shape
                       pipeline=graft-expand-reshapes,expand-strided-metadata},
      graft-if-present{dialect=affine pipeline=affine-expand-index-ops,lower-affine}
  - name: llvm
    passes: >-
      graft-prepare-llvm,
      graft-if-present{dialect=math.clampf pipeline="math-expand-ops{ops=clampf}"},
      graft-if-present{dialect=math.ipowi,math.fpowi pipeline=convert-math-to-funcs},
      convert-vector-to-llvm{force-32bit-vector-indices=false},
      convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts
