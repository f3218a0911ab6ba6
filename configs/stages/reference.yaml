version: 1
description: From any payload to its ops as they were written, in functions that take buffers.

plugins: [core, bufferization]

params:
  undefined:
    default: ignore
    help: "What becomes of undefined behavior: ignore, stop, or poison that is zero, negative or positive."

pipeline:
  - name: prepare
    passes: >-
      graft-erase-schedules,graft-lower-tm-tensor,
      graft-if-present{dialect=quant pipeline="func.func(lower-quant-ops)"},graft-prepare-tosa,
      graft-if-present{dialect=tosa pipeline="
        tosa-to-mlprogram,
        func.func(tosa-optional-decompositions,tosa-infer-shapes,tosa-make-broadcastable,
        tosa-to-scf,tosa-to-linalg-named,tosa-make-broadcastable,tosa-to-linalg,
        tosa-to-arith{include-apply-rescale},tosa-to-tensor)"},
      graft-resolve-sign-casts,symbol-dce,graft-check-sizes,graft-expand-sparse-constants,
      graft-buffer-signature,graft-check-extents{late}
