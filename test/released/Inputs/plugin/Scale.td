include "graft/Op.td"

def ScaleOp : Graft_EachOp<"kernels.scale", "::mlir::arith::ConstantOp",
                           [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Multiplies an integer constant by a factor";
  let generates = ["arith"];
  let hasCheck = 1;
  let paramNames = ["factor"];
  let arguments = !con((ins TransformHandleTypeInterface:$target, OptionalAttr<I64Attr>:$factor),
                       Graft_Params);
  let results = (outs TransformHandleTypeInterface:$scaled, TransformParamTypeInterface:$before);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
}

def NumberOp : Graft_Op<"kernels.number",
                        [Graft_ModifiesTarget, DeclareOpInterfaceMethods<TransformOpInterface>]> {
  let summary = "Gives each target its number in the handle, counting from a param";
  let arguments = (ins TransformHandleTypeInterface:$target, TransformParamTypeInterface:$first);
  let results = (outs TransformHandleTypeInterface:$numbered);
  let assemblyFormat = "$target `from` $first attr-dict `:` functional-type(operands, results)";
}
