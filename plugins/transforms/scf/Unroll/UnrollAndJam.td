include "graft/Op.td"

def UnrollAndJamOp : Graft_EachOp<"graft.loop.unroll_and_jam", "::mlir::Operation *",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Unrolls a loop, and merges the copies of the loops in it";
  let description = [{
    Unrolls an `scf.for` or an `affine.for` as `loop.unroll` does, but keeps one of each
    inner loop of the same kind, with all copies of its body. A reduction that the loop
    carries is computed in `factor` parts, which are combined after it.

    Accesses are compared by their indices, through subviews. Distinct memref
    arguments are assumed not to overlap.
  }];
  let refuses = [
    "what `loop.unroll` refuses.",
    "an inner loop whose bounds are defined inside the target.",
    "an access that would overtake a conflicting one of an earlier iteration.",
    "an op that may trap, and would overtake a call or an assertion.",
    "a carried value that is no reduction, and that an iteration needs before the one before it would have computed it.",
    "an op in a loop or a branch whose result an affine op needs as a symbol."
  ];
  let generates = ["affine", "arith"];
  let paramNames = ["factor"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$factor),
                       Graft_Params);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names, type($params)) attr-dict
    `:` type($target)
  }];
  let examplePayload = [{
    func.func @f(%a: memref<4x8xf32>, %x: f32) {
      affine.for %i = 0 to 4 {
        affine.for %j = 0 to 8 {
          affine.store %x, %a[%i, %j] : memref<4x8xf32>
        }
      } {outer}
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match attributes {outer} in %root : (!op) -> !op
    transform.graft.loop.unroll_and_jam %loop {factor = 2} : !op
  }];
}
