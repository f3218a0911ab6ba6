include "graft/Op.td"

def GroupEpilogueOp : Graft_EachOp<"graft.structured.group_epilogue",
    "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Prepares a contraction and its elementwise ops to be tiled as one";
  let description = [{
    The group is the contraction, the elementwise ops that follow it for as long
    as nothing else uses their values, and the elementwise ops that feed those
    or its init, such as a fill. It is rebuilt on shapes that tiles divide, so
    that every tile has a static size and no tile is partial.

    The last dimensions of the group's result grow to `multiples`, and the
    contraction's innermost reduction loop grows to `reduction_multiple`.
    Operands from outside are padded with zeros, and the original elements are
    sliced from the result.

    `root` is a new `linalg.copy` that ends the group, so that a schedule tiles
    the same op whatever the epilogue is. `producers` holds the other ops, for
    `fuse_into_containing_op`.
  }];
  let refuses = [
    "an op that is not a contraction of two inputs, with nothing in its body but the product, the sum and casts.",
    "buffers, dynamic shapes, and extents of 0.",
    "a multiple that is not from 1 to 2^20.",
    "padding a reduction loop that only one input has."];
  let generates = ["arith", "linalg", "tensor"];
  let paramNames = ["multiples", "reduction_multiple"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<I64ArrayAttr>:$multiples,
                            DefaultValuedAttr<I64Attr, "1">:$reduction_multiple),
                       Graft_Params);
  let results = (outs TransformHandleTypeInterface:$root,
                      TransformHandleTypeInterface:$producers);
  let assemblyFormat = [{
    $target `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<5x7xf32>, %b: tensor<7x6xf32>, %c: tensor<5x6xf32>) -> tensor<5x6xf32> {
      %m = linalg.matmul ins(%a, %b : tensor<5x7xf32>, tensor<7x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
      %e = linalg.exp ins(%m : tensor<5x6xf32>) outs(%c : tensor<5x6xf32>) -> tensor<5x6xf32>
      return %e : tensor<5x6xf32>
    }
  }];
  let exampleSteps = [{
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %copy, %rest = transform.graft.structured.group_epilogue %m
      {multiples = [4, 4], reduction_multiple = 8} : (!op) -> (!op, !op)
    %tile, %loop = transform.structured.tile_using_forall %copy tile_sizes [4, 4] : (!op) -> (!op, !op)
    %fused, %new = transform.structured.fuse_into_containing_op %rest into %loop : (!op, !op) -> (!op, !op)
  }];
}
