version: 1
description: From any payload to Linalg on tensors, in functions that take buffers.

pipeline:
  - name: prepare
    passes: >-
      graft-erase-schedules,graft-lower-tm-tensor,
      graft-if-present{dialect=quant pipeline="func.func(lower-quant-ops)"},graft-prepare-tosa,
      graft-if-present{dialect=tosa pipeline="
        tosa-to-mlprogram,func.func(tosa-optional-decompositions,tosa-infer-shapes,tosa-make-broadcastable,
        tosa-to-scf,tosa-to-linalg-named,graft-canonicalize,tosa-make-broadcastable,tosa-to-linalg,
        tosa-to-arith{include-apply-rescale},tosa-to-tensor),graft-canonicalize"},
      graft-if-present{dialect=builtin.unrealized_conversion_cast pipeline=graft-resolve-sign-casts},
      symbol-dce,graft-check-sizes,graft-expand-sparse-constants,
      graft-if-present{dialect=func.call,llvm,emitc,spirv
                       pipeline="graft-check-inlining,inline{default-pipeline=},symbol-dce"},
      graft-buffer-signature,graft-check-extents{late}
