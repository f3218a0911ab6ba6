// Ops that hand ApplyToEach right and wrong lists of results.

include "graft/Op.td"

class ResultsTestOp<string name, dag produced>
    : Graft_EachOp<"graft.test_" # name, "::mlir::Operation *", [Graft_ReadsTarget]> {
  let arguments = (ins TransformHandleTypeInterface:$target);
  let results = produced;
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
}

defvar TwoHandles = (outs TransformHandleTypeInterface:$first,
                          TransformHandleTypeInterface:$second);

def WrongNumberOfResultsOp : ResultsTestOp<"wrong_number_of_results",
    !con(TwoHandles, (outs TransformHandleTypeInterface:$third))> {
  let summary = "Has three results, and gives one entry for each target";
}

def WrongNumberOfMultiResultsOp : ResultsTestOp<"wrong_number_of_multi_results",
    (outs TransformHandleTypeInterface:$result)> {
  let summary = "Has one result, and gives two entries for each target";
}

def CorrectNumberOfMultiResultsOp
    : ResultsTestOp<"correct_number_of_multi_results", TwoHandles> {
  let summary = "Gives each target, and the ops that use it";
  let description = [{
    The entry for `second` holds any number of ops, or none.
  }];
}

def MixedNullAndNonNullResultsOp
    : ResultsTestOp<"mixed_null_and_non_null_results", TwoHandles> {
  let summary = "Gives a null, and the target";
}

def ProduceIntegerParamWithTypeOp : Graft_Op<"graft.test_produce_integer_param_with_type",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ReadsTarget]> {
  let summary = "Gives a zero of the integer type `type`, whatever the result's type";
  let arguments = (ins TypeAttrOf<AnyInteger>:$type);
  let results = (outs TransformParamTypeInterface:$result);
  let assemblyFormat = "$type attr-dict `:` type($result)";
}

def ProduceTransformParamOrForwardOperandOp
    : ResultsTestOp<"produce_transform_param_or_forward_operand",
        (outs Transform_AnyHandleOrParamType:$out, Transform_AnyHandleOrParamType:$param)> {
  let summary = "Gives the target and a zero, or what its attributes say";
  let description = [{
    Each attribute makes one of the two entries null, or of another kind. The
    value is the target's first result.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       UnitAttr:$first_result_is_param,
                       UnitAttr:$first_result_is_value,
                       UnitAttr:$first_result_is_null,
                       UnitAttr:$second_result_is_handle,
                       UnitAttr:$second_result_is_null);
}
