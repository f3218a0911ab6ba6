include "graft/Op.td"

def OutlineOp : Graft_EachOp<"graft.loop.outline",
    "::mlir::Operation *", [Graft_ConsumesTarget]> {
  let summary = "Moves a loop into a function of its own";
  let description = [{
    Moves each target, which may be any op with a region, into a new function before
    the one around it, and calls that in an `scf.execute_region`. The values that the
    target uses become arguments. The function is called `func_name`, with a number
    added if the name is taken. The results are the functions and the calls.

    If it may write memory that two memref arguments share, the function gets the attribute
    `graft.may_alias`, so that later steps do not take them to be distinct.
  }];
  let refuses = [
    "an empty `func_name`.",
    "an op with no region, or one that is not inside a function of a `builtin.module` or `gpu.module`.",
    "an op that is valid only in its present place, such as a terminator.",
    "an op that may return memory from the stack, which the new function would release.",
    "an op in a loop or a branch whose result an affine op needs as a symbol."
  ];
  let generates = ["func", "scf"];
  let arguments = (ins TransformHandleTypeInterface:$target, StrAttr:$func_name);
  let results = (outs TransformHandleTypeInterface:$function, TransformHandleTypeInterface:$call);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%n: index) {
      affine.for %i = 0 to %n {
        vector.print %i : index
      }
      return
    }
  }];
  let exampleSteps = [{
    %loop = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    %function, %call = transform.graft.loop.outline %loop {func_name = "count"}
      : (!op) -> (!op, !op)
  }];
}
