include "graft/Op.td"

def RetypeOp : Graft_EachOp<"graft.test_retype", "::mlir::Operation *",
                            [Graft_ConsumesTarget]> {
  let summary = "Replaces an op by a clone with the result types `types`";
  let refuses = ["an op whose results are in use.", "the top-level op.",
                 "types with which the op is not valid."];
  let arguments = (ins TransformHandleTypeInterface:$target, TypeArrayAttr:$types);
  let results = (outs TransformHandleTypeInterface:$retyped);
  let assemblyFormat = "$target `to` $types attr-dict `:` functional-type(operands, results)";
}
