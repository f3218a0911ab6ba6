// Ops that change the signature of a function, and its calls with it.

include "graft/Op.td"

defvar CalleeRefusals = [
  "a target that is no module, or has no `func.func` of that name with a body.",
  "a function that is named by anything but `func.call`, such as a `func.constant`."
];

def ReplaceFuncSignatureOp : Graft_EachOp<"graft.func.replace_func_signature",
    "::mlir::ModuleOp", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Reorders the arguments and results of a function";
  let description = [{
    Each list gives the old positions in their new order. With `adjust_func_calls`
    the calls follow. Callers outside the payload are assumed to follow too. The
    results hold the module and the function, which keeps its attributes.
  }];
  let refuses = CalleeRefusals # [
    "a list that is not a permutation of all the arguments, or of all the results.",
    "a new order for a function that is called, without `adjust_func_calls`."
  ];
  let generates = ["func"];
  let paramNames = ["args_interchange", "results_interchange"];
  let arguments = !con((ins TransformHandleTypeInterface:$module,
                            SymbolRefAttr:$function_name,
                            OptionalAttr<DenseI32ArrayAttr>:$args_interchange,
                            OptionalAttr<DenseI32ArrayAttr>:$results_interchange,
                            UnitAttr:$adjust_func_calls), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$transformed_module,
                      TransformHandleTypeInterface:$transformed_function);
  let assemblyFormat = [{
    $function_name (`args_interchange` `=` $args_interchange^)?
    (`results_interchange` `=` $results_interchange^)?
    `at` $module `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func private @g(%a: i32, %b: f32) -> i32 {
      return %a : i32
    }
    func.func @f(%a: i32, %b: f32) -> i32 {
      %r = call @g(%a, %b) : (i32, f32) -> i32
      return %r : i32
    }
  }];
  let exampleSteps = [{
    %call = transform.structured.match ops{["func.call"]} in %root : (!op) -> !op
    %module = transform.get_parent_op %call {op_name = "builtin.module", deduplicate}
      : (!op) -> !op
    %same, %g = transform.graft.func.replace_func_signature @g args_interchange = [1, 0]
      results_interchange = [0] at %module {adjust_func_calls} : (!op) -> (!op, !op)
  }];
}

def DeduplicateFuncArgsOp : Graft_EachOp<"graft.func.deduplicate_func_args",
    "::mlir::ModuleOp", [Graft_ConsumesTarget]> {
  let summary = "Merges the arguments of a function that always get one value";
  let description = [{
    Arguments with the same attributes, to which every call passes the same value,
    become the first of them. The payload is assumed to hold all the calls. The
    results hold the module and the function, which keeps its attributes.
  }];
  let refuses = CalleeRefusals # [
    "a function that no other function calls, or that has no such arguments."
  ];
  let generates = ["func"];
  let arguments = (ins TransformHandleTypeInterface:$module, SymbolRefAttr:$function_name);
  let results = (outs TransformHandleTypeInterface:$transformed_module,
                      TransformHandleTypeInterface:$transformed_function);
  let assemblyFormat = [{
    $function_name `at` $module attr-dict `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func private @g(%a: i32, %b: i32) -> i32 {
      %r = arith.muli %a, %b : i32
      return %r : i32
    }
    func.func @f(%a: i32) -> i32 {
      %r = call @g(%a, %a) : (i32, i32) -> i32
      return %r : i32
    }
  }];
  let exampleSteps = [{
    %call = transform.structured.match ops{["func.call"]} in %root : (!op) -> !op
    %module = transform.get_parent_op %call {op_name = "builtin.module", deduplicate}
      : (!op) -> !op
    %same, %g = transform.graft.func.deduplicate_func_args @g at %module : (!op) -> (!op, !op)
  }];
}
