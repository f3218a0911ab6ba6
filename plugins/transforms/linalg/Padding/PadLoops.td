include "graft/Op.td"

def PadTilingInterfaceOp : Graft_EachOp<"graft.structured.pad_tiling_interface",
    "::mlir::linalg::LinalgOp", [Graft_ConsumesTarget]> {
  let summary = "Pads the loops of a Linalg op on tensors, and its operands to match";
  let description = [{
    `padding_sizes` has the new extent of each loop, or with `pad_to_multiple_of` a
    number to round it up to. A loop with 0, or with no entry, stays as it is. A
    dynamic extent that is not known to fit its size is kept where it is larger.
    `padding_values` is as in `pad`.

    The results are the padded op, and a `tensor.pad` for each tensor operand.
    Slices of the padded op's results take the place of the old ones. An op with an
    empty result is left as it is.
  }];
  let refuses = [
    "an op on buffers.",
    "a size that is negative or below a static extent, and more of them than the op has loops.",
    "a padding value of another type, and a missing one for a tensor operand.",
    "a growing loop in an index that is not a sum of loops with positive factors.",
    "padding that may change a result, as that of a pooling's window does.",
    "a body that may divide by zero, read out of bounds or have an effect when it runs on padding."];
  let generates = ["affine", "arith", "complex", "linalg", "tensor", "ub"];
  let arguments = (ins TransformHandleTypeInterface:$target,
      DefaultValuedAttr<ArrayAttr, "{}">:$padding_values,
      Variadic<TransformAnyParamTypeOrAnyHandle>:$padding_sizes,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$static_padding_sizes,
      UnitAttr:$pad_to_multiple_of);
  let results = (outs TransformHandleTypeInterface:$padded, TransformHandleTypeInterface:$pad);
  let assemblyFormat = [{
    $target `to`
    (`padding_sizes` custom<DynamicIndexList>($padding_sizes, $static_padding_sizes)^)?
    (`pad_to_multiple_of` $pad_to_multiple_of^)?
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @f(%a: tensor<8xf32>, %w: tensor<3xf32>, %b: tensor<6xf32>) -> tensor<6xf32> {
      %r = linalg.conv_1d ins(%a, %w : tensor<8xf32>, tensor<3xf32>)
                          outs(%b : tensor<6xf32>) -> tensor<6xf32>
      return %r : tensor<6xf32>
    }
  }];
  let exampleSteps = [{
    %conv = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    %padded, %pads = transform.graft.structured.pad_tiling_interface %conv
      to padding_sizes [4] pad_to_multiple_of : (!op) -> (!op, !op)
  }];
}
