include "graft/Op.td"

def ReadNumbersOp : Graft_EachOp<"graft.test_read_numbers", "::mlir::Operation *",
    [Graft_ReadsTarget, Graft_TakesParams, AttrSizedOperandSegments]> {
  let summary = "Reads numbers with the SDK, and emits them as a remark at the target";
  let description = [{
    `reader` is `int`, `size`, `packed_ints` or `packed_sizes`, which read the
    `sources`; or `named_int` or `named_ints`, which read `number`. A number must
    be from `min` to `max`.
  }];
  let paramNames = ["number"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            Variadic<Transform_AnyHandleOrParamType>:$sources,
                            StrAttr:$reader,
                            OptionalAttr<AnyAttr>:$number,
                            OptionalAttr<I64Attr>:$min,
                            OptionalAttr<I64Attr>:$max), Graft_Params);
  let assemblyFormat = [{
    $reader `[` $sources `]` `for` $target custom<NamedParams>($params, $param_names)
    attr-dict `:` type(operands)
  }];
}
