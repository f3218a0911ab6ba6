include "graft/Op.td"
include "mlir/Dialect/Transform/IR/TransformAttrs.td"

def PipelineSharedMemoryCopiesOp : Graft_EachOp<"graft.nvgpu.pipeline_shared_memory_copies",
    "::mlir::scf::ForOp", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Starts the copies of a loop some iterations ahead of their use";
  let description = [{
    Pipelines an `scf.for` in two stages that are `depth` iterations apart. The early
    one has the asynchronous copies, the barriers before them, the vector reads that
    are only stored again, and what all these need. Each wait then leaves the later
    groups in flight. Barriers are added where the new order needs them.

    The last iterations are peeled. Without `peel_epilogue` the early stage runs on
    past the end instead, with copies of zeros, if that cannot be noticed. A function
    with no body is assumed to access only the buffers that it is given.

    The result holds the new loop. As with upstream's op, `failures(...)` has no effect.
  }];
  let refuses = [
    "a depth that is not positive, that exceeds the trip count, or that would make over 100,000 ops.",
    "bounds that are dynamic, or near the limits of their type.",
    "a body with no such copy, with a region or a `memref.alloca`, or that yields a value that it does not compute.",
    "an early op that would overtake an access that it depends on, as a copy does into a buffer that is not multibuffered; or that writes, and is no copy.",
    "an early read of workgroup memory, where a copy from before the loop may be awaited only inside it.",
    "an early op whose result an affine op needs as a symbol."
  ];
  let generates = ["arith", "gpu", "nvgpu", "scf"];
  let paramNames = ["depth"];
  let arguments = !con((ins TransformHandleTypeInterface:$for_op,
      OptionalAttr<I64Attr>:$depth, UnitAttr:$peel_epilogue,
      DefaultValuedAttr<FailurePropagationMode,
          "::mlir::transform::FailurePropagationMode::Suppress">:$failure_propagation_mode),
      Graft_Params);
  let results = (outs TransformHandleTypeInterface:$result);
  let assemblyFormat = [{
    `failures` `(` $failure_propagation_mode `)` $for_op
    `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<64xf32>, %tile: memref<64xf32, 3>) {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c64 = arith.constant 64 : index
      scf.for %i = %c0 to %c64 step %c4 {
        %copy = nvgpu.device_async_copy %a[%i], %tile[%i], 4 : memref<64xf32> to memref<64xf32, 3>
        %group = nvgpu.device_async_create_group %copy
        nvgpu.device_async_wait %group
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %new = transform.graft.nvgpu.pipeline_shared_memory_copies failures(propagate) %loop
      {depth = 1, peel_epilogue} : (!op) -> !op
  }];
}
