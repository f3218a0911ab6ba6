include "graft/Op.td"

def PadOp : Graft_EachOp<"graft.structured.pad", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget, Graft_TakesParams, AttrSizedOperandSegments]> {
  let summary = "Pads the operands of a Linalg op on tensors";
  let description = [{
    Each loop in `padding_dimensions` grows to a static upper bound of its
    extent, rounded up to its entry of `pad_to_multiple_of`. With
    `use_prescribed_tensor_shapes` a dynamic extent is rounded at run time
    instead. The input of a convolution grows to hold its windows. The results
    are the padded op, the `tensor.pad` ops that feed it, and the copies back.
    An op with an empty result is left as it is.

    - `padding_values` has one value for each operand: a constant of the element
      type, a string that parses to one, `[re, im]` for a complex number, or
      `#ub.poison`. Without the list, the padding is the first of zero, one, the
      lowest value, the highest value and all ones that is neutral.
    - `nofold_flags` has 1 for each operand whose pad is to stay even if it adds
      nothing.
    - `copy_back_op` is `bufferization.materialize_in_destination`,
      `linalg.copy` or `none`.
    - `transpose_paddings` holds permutations, and has no effect.

    Adding zero counts as neutral, although it turns `-0.0` into `0.0`. A float
    times zero does not, since the float may be infinite. In place of an infinity
    it picks a NaN for `maxnumf` and `minnumf`, and a finite number under `ninf`.
    A given infinity is accepted for those too.
  }];
  let refuses = [
    "an op on buffers.",
    "a dimension that is not a loop, and multiples that are not positive or not one for each dimension.",
    "a padding value of another type, and a missing one for an operand that is padded.",
    "a dynamic extent with no static upper bound.",
    "a growing loop in an index that is not a sum of static loops with positive factors.",
    "a dynamic dimension of an init that is not indexed by a loop of its own.",
    "padding that may change a result, as zero does in a product.",
    "a body that may divide by zero, read out of bounds or have an effect when it runs on padding.",
  ];
  let generates = ["affine", "arith", "bufferization", "complex", "linalg", "tensor", "ub"];
  let paramNames = ["padding_dimensions"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      DefaultValuedAttr<ArrayAttr, "{}">:$padding_values,
      DefaultValuedAttr<I64ArrayAttr, "{}">:$padding_dimensions,
      Variadic<Transform_AnyHandleOrParamType>:$pad_to_multiple_of,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$static_pad_to_multiple_of,
      DefaultValuedAttr<I64ArrayAttr, "{}">:$nofold_flags,
      DefaultValuedAttr<TypedArrayAttrBase<I64ArrayAttr, "array of arrays of i64">,
                        "{}">:$transpose_paddings,
      DefaultValuedStrAttr<StrAttr,
                           "bufferization.materialize_in_destination">:$copy_back_op,
      UnitAttr:$use_prescribed_tensor_shapes), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$padded,
                      TransformHandleTypeInterface:$pad,
                      TransformHandleTypeInterface:$copy);
  let assemblyFormat = [{
    $target
    (`pad_to_multiple_of`
        custom<DynamicIndexList>($pad_to_multiple_of, $static_pad_to_multiple_of)^)?
    (`use_prescribed_tensor_shapes` $use_prescribed_tensor_shapes^)?
    `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @dot(%a: tensor<6xf32>, %b: tensor<6xf32>, %c: tensor<f32>) -> tensor<f32> {
      %sum = linalg.dot ins(%a, %b : tensor<6xf32>, tensor<6xf32>)
                        outs(%c : tensor<f32>) -> tensor<f32>
      return %sum : tensor<f32>
    }
  }];
  let exampleSteps = [{
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!op) -> !op
    %padded, %pads, %copy = transform.graft.structured.pad %dot pad_to_multiple_of [4]
        {padding_dimensions = [0]} : (!op) -> (!op, !op, !op)
  }];
}
