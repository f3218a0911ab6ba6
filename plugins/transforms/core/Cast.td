include "graft/Op.td"

def CastOp : Graft_EachOp<"graft.cast", "::mlir::Operation *", [Graft_ReadsTarget]> {
  let summary = "Gives a handle another type";
  let description = [{
    The result holds the same payload ops as the input. The input stays valid.
  }];
  let refuses = ["an op that the result's type does not admit."];
  let arguments = (ins TransformHandleTypeInterface:$input);
  let results = (outs TransformHandleTypeInterface:$output);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($output)";
  let examplePayload = [{
    func.func private @f()
  }];
  let exampleSteps = [{
    %any = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %typed = transform.graft.cast %any : !op to !transform.op<"func.func">
  }];
}
