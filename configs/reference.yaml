version: 1
description: Any payload as plain loops on this CPU; what graft-run --check compares with.

pipeline:
  - include: stages/reference.yaml
  - name: decompose
    passes: graft-reference-decompose,graft-reference-guard{undefined=${undefined}}
  - name: bufferize
    passes: graft-reference-bufferize
  # MLIR's conversions fold any op that they meet, so they wait until the tensors are gone.
  - name: memory
    passes: >-
      lower-affine,
      graft-if-present{dialect=vector pipeline="
        func.func(lower-vector-mask,graft-prepare-vectors,lower-vector-multi-reduction,
                  convert-vector-to-scf)"},
      expand-realloc,graft-reference-lifetimes
  - name: loops
    part: nests
    passes: graft-reference-outline,graft-reference-loops{interchange},graft-reference-bfloat
  - include: stages/llvm.yaml

target: {kind: cpu, chip: native}
emit: shared
