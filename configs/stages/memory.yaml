version: 1
description: Vectors that LLVM has, and a lifetime for each temporary.

pipeline:
  - name: memory
    passes: >-
      graft-if-present{dialect=vector pipeline="
        func.func(lower-vector-mask,lower-vector-multi-reduction,convert-vector-to-scf)"},
      graft-if-present{dialect=bufferization pipeline="graft-canonicalize"},
      expand-realloc,lower-affine,graft-free-buffers,graft-check-sizes
