version: 1
description: From any payload to Linalg on tensors, in functions that take buffers.

pipeline:
  - name: prepare
    passes: >-
      graft-erase-schedules,
      graft-if-present{dialect=tosa pipeline="
        tosa-to-mlprogram,func.func(tosa-optional-decompositions,tosa-infer-shapes,tosa-make-broadcastable,
        tosa-to-scf,tosa-to-linalg-named,graft-canonicalize,tosa-make-broadcastable,tosa-to-linalg,
        tosa-to-arith{include-apply-rescale},tosa-to-tensor),graft-canonicalize"},
      symbol-dce,graft-check-sizes,graft-expand-sparse-constants,graft-check-inlining,
      inline{default-pipeline=},symbol-dce,
      graft-buffer-signature,graft-check-extents{late}
