include "graft/Op.td"

def PipelineOp : Graft_EachOp<"graft.loop.pipeline", "::mlir::scf::ForOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Overlaps the iterations of a loop";
  let description = [{
    Gives each op of the body the first cycle at which its operands are ready. A
    `vector.transfer_read` takes `read_latency` cycles, but fewer than the loop's
    range, and any other op takes one. An iteration starts every `iteration_interval`
    cycles, so each such stretch is a stage. The stages of different iterations make
    up the new loop, which is the result, between a prologue and an epilogue.

    An op is delayed where it would overtake one that it depends on, through memory
    or through an iteration argument, in its own iteration or an earlier one.
    Distinct memref arguments are assumed not to overlap. A loop of no iterations
    stays as it is. One with dynamic bounds or a dynamic step keeps a plain copy for
    the runs that are too short to fill the pipeline.
  }];
  let refuses = [
    "an `iteration_interval` that is not positive, or a negative `read_latency`.",
    "a step that is not positive.",
    "a counter of more than 64 bits, or constant bounds or a step near that limit.",
    "an empty body, or a `memref.alloca` in it.",
    "a chain of dependences from one iteration to a later one that takes longer than the interval allows.",
    "constant bounds with fewer iterations than the prologue starts.",
    "a prologue and epilogue of more than 100,000 ops.",
    "an op that may trap, if it cannot wait for the calls and assertions before it.",
    "a result, or a value that passes to a later stage, that an affine op needs as a symbol."
  ];
  let generates = ["arith", "scf"];
  let paramNames = ["iteration_interval", "read_latency"];
  let arguments = !con((ins Transform_ConcreteOpType<"scf.for">:$target,
                            DefaultValuedAttr<I64Attr, "1">:$iteration_interval,
                            DefaultValuedAttr<I64Attr, "10">:$read_latency), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      scf.for %i = %c0 to %c8 step %c1 {
        %x = memref.load %a[%i] : memref<8xf32>
        memref.store %x, %b[%i] : memref<8xf32>
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["scf.for"]} in %root
      : (!op) -> !transform.op<"scf.for">
    %new = transform.graft.loop.pipeline %loop : (!transform.op<"scf.for">) -> !op
  }];
}
