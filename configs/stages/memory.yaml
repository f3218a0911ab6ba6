version: 1
description: Vectors that LLVM has, and a lifetime for each temporary.

pipeline:
  - name: memory
    passes: >-
      graft-if-present{dialect=vector.contract,vector.mask,vector.multi_reduction,vector.print,vector.transfer_read,vector.transfer_write
                       pipeline="
        func.func(lower-vector-mask,graft-prepare-vectors,lower-vector-multi-reduction,
                  convert-vector-to-scf)"},
      graft-if-present{dialect=bufferization pipeline="graft-canonicalize"},
      graft-if-present{dialect=memref.realloc pipeline=expand-realloc},
      graft-if-present{dialect=affine pipeline=lower-affine},
      graft-free-buffers,graft-check-sizes
