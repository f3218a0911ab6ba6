include "graft/Op.td"

def VectorizeChildrenOp : Graft_EachOp<
    "graft.structured.vectorize_children_and_apply_patterns", "::mlir::Operation *",
    [Graft_ConsumesTarget]> {
  let summary = "Vectorizes what can be vectorized inside an op, and cleans up";
  let description = [{
    Applies `structured.vectorize`, without sizes, to each op inside the target,
    and vectorizes each `memref.copy` of a static shape. An op that would be
    refused stays as it is. Patterns then form contractions, lower permutation
    maps, fold slices into transfers, and let a transfer bypass a temporary buffer
    that serves nothing else. The result is the target.

    - `vectorize_padding` also rewrites `tensor.pad`.
    - `vectorize_nd_extract` allows a `tensor.extract` with any number of indices
      in a body.
    - `flatten_1d_depthwise_conv` merges the width and the channels of a
      depthwise convolution into one vector dimension.
    - `fold_type_extensions_into_contract` makes contractions of mixed precision.
    - `disable_multi_reduction_to_contract_patterns` and
      `disable_transfer_permutation_map_lowering_patterns` turn those off.
  }];
  let refuses = ["a target that is not isolated from above."];
  let generates = ["affine", "arith", "linalg", "memref", "tensor", "ub", "vector"];
  let arguments = (ins TransformHandleTypeInterface:$target,
      UnitAttr:$fold_type_extensions_into_contract,
      UnitAttr:$vectorize_padding,
      UnitAttr:$vectorize_nd_extract,
      UnitAttr:$flatten_1d_depthwise_conv,
      UnitAttr:$disable_multi_reduction_to_contract_patterns,
      UnitAttr:$disable_transfer_permutation_map_lowering_patterns);
  let results = (outs TransformHandleTypeInterface:$transformed);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @matmul(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>)
        -> tensor<4x4xf32> {
      %product = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>)
                               outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
      return %product : tensor<4x4xf32>
    }
  }];
  let exampleSteps = [{
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %done = transform.graft.structured.vectorize_children_and_apply_patterns %func
        : (!op) -> !op
  }];
}
