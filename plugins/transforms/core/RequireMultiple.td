include "graft/Op.td"

def RequireMultipleOp : Graft_Op<"graft.param.require_multiple",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ReadsTarget, MatchOpInterface]> {
  let summary = "Checks that one param is a positive multiple of another";
  let description = [{
    A schedule states with this what its knobs must satisfy, so that a user who
    sets them reads `message`, not the complaint of some later step.
  }];
  let refuses = ["params that are not one positive integer each.",
                 "a `value` that `divisor` does not divide."];
  let arguments = (ins TransformParamTypeInterface:$value,
                       TransformParamTypeInterface:$divisor, StrAttr:$message);
  let assemblyFormat = [{
    $value `of` $divisor `,` $message attr-dict `:` type($value) `,` type($divisor)
  }];
  let exampleSteps = [{
    %tile = transform.param.constant 64 -> !transform.any_param
    %part = transform.param.constant 8 -> !transform.any_param
    transform.graft.param.require_multiple %tile of %part, "a part must divide its tile"
      : !transform.any_param, !transform.any_param
  }];
}
