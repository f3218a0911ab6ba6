include "graft/Op.td"

defvar useDefPayload = [{
    func.func @f(%a: i32) -> i32 {
      %square = arith.muli %a, %a : i32
      %sum = arith.addi %square, %a : i32
      return %sum : i32
    }
  }];

def GetConsumersOfResultOp : Graft_EachOp<"graft.get_consumers_of_result", "::mlir::Operation *",
    [Graft_ReadsTarget, Graft_TakesParams]> {
  let summary = "Finds the ops that use a result";
  let description = [{
    Gives the users of each target's result at `result_number`, once for each use.
  }];
  let refuses = ["a position at which the op has no result."];
  let paramNames = ["result_number"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<I64Attr>:$result_number), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$consumers);
  let assemblyFormat = [{
    $target (`[` $result_number^ `]`)? `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = useDefPayload;
  let exampleSteps = [{
    %product = transform.structured.match ops{["arith.muli"]} in %root : (!op) -> !op
    %sum = transform.graft.get_consumers_of_result %product[0] : (!op) -> !op
  }];
}

def GetProducerOfOperandOp : Graft_EachOp<"graft.get_producer_of_operand", "::mlir::Operation *",
    [Graft_ReadsTarget, Graft_TakesParams, MatchOpInterface]> {
  let summary = "Finds the op that defines an operand";
  let description = [{
    Gives the op that defines each target's operand at `operand_number`.
  }];
  let refuses = [
    "a position at which the op has no operand.",
    "an operand that is a block argument."
  ];
  let paramNames = ["operand_number"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<I64Attr>:$operand_number), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$producer);
  let assemblyFormat = [{
    $target (`[` $operand_number^ `]`)? `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = useDefPayload;
  let exampleSteps = [{
    %sum = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !op
    %product = transform.graft.get_producer_of_operand %sum[0] : (!op) -> !op
  }];
}
