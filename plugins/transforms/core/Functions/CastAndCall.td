include "graft/Op.td"
include "mlir/IR/RegionKindInterface.td"

def CastAndCallOp : Graft_Op<"graft.func.cast_and_call",
    [DeclareOpInterfaceMethods<TransformOpInterface>, Graft_ModifiesTarget,
     AttrSizedOperandSegments] # GraphRegionNoTerminator.traits> {
  let summary = "Computes values by a call of a function";
  let description = [{
    Calls a function, given by name or by handle, on `inputs`, before or after the
    one op of `insertion_point`. The users of `outputs` then use the call's results;
    nothing is erased. The ops in the region say how to cast where types differ.
    The result holds the call.

    The function is assumed to compute what it replaces.
  }];
  let refuses = [
    "a handle that does not hold exactly one insertion point, or one function.",
    "a function that is not visible at the insertion point, or takes or gives another number of values.",
    "an output that is listed twice, or used before the call; an input that is defined after it.",
    "types that the region cannot cast.",
    "a place that cannot hold a call, and a user that cannot take a call's result."
  ];
  let generates = ["func", "tensor"];
  let arguments = (ins TransformHandleTypeInterface:$insertion_point,
                       UnitAttr:$insert_after,
                       Optional<TransformValueHandleTypeInterface>:$inputs,
                       Optional<TransformValueHandleTypeInterface>:$outputs,
                       OptionalAttr<SymbolRefAttr>:$function_name,
                       Optional<TransformHandleTypeInterface>:$function);
  let results = (outs TransformHandleTypeInterface:$result);
  let regions = (region MaxSizedRegion<1>:$conversions);
  let assemblyFormat = [{
    ($function_name^)? ($function^)? (`(` $inputs^ `)`)? (`->` $outputs^)?
    (`after` $insert_after^):(`before`)? $insertion_point
    ($conversions^)? attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func private @fast_exp(f32) -> f32
    func.func @f(%x: f32) -> f32 {
      %y = math.exp %x : f32
      return %y : f32
    }
  }];
  let exampleSteps = [{
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %x = transform.get_operand %exp[0] : (!op) -> !transform.any_value
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    %call = transform.graft.func.cast_and_call @fast_exp(%x) -> %y before %exp
      : (!op, !transform.any_value, !transform.any_value) -> !op
  }];
}
