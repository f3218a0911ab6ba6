include "graft/Op.td"

def UnrollOp : Graft_EachOp<"graft.loop.unroll", "::mlir::Operation *",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Puts several copies of a loop's body into each iteration";
  let description = [{
    Unrolls an `scf.for` or an `affine.for` by `factor`, or by its trip count if that
    is known and lower. A second loop takes the iterations left over, and a loop
    that is known to run once is replaced by its body. A narrow counter becomes an
    `i64` where the longer step might not fit in it. An `affine.for` with a `min` or
    `max` bound takes the iterations left over in an `affine.if` of its body.
  }];
  let refuses = [
    "an op that is neither `scf.for` nor `affine.for`.",
    "a factor or a step that is not positive, or a counter of more than 64 bits.",
    "an unrolled body of more than 100,000 ops, or an unrolled step that does not fit in 64 bits.",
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
    func.func @f() {
      affine.for %i = 0 to 5 {
        vector.print %i : index
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    transform.graft.loop.unroll %loop {factor = 2} : !op
  }];
}
