include "graft/Op.td"

def PackTransposeOp : Graft_EachOp<"graft.structured.pack_transpose", "::mlir::Operation *",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>, Graft_TakesParams]> {
  let summary = "Reorders the dimensions of one packed operand";
  let description = [{
    The target is a `linalg.pack` that only the compute op uses, or the
    `linalg.unpack` of a result whose init is such a pack. Each target has its own
    compute op, at the same place in the second handle. Both handles are consumed.

    `outer_perm` reorders the dimensions that count tiles, and `inner_perm` those
    within a tile; a missing one changes nothing. Any other user of a transposed
    result gets a copy in the old layout. The results are the compute op, which
    becomes a `linalg.generic`, the pack, and the unpack if the target was one.
  }];
  let refuses = [
    "a target that is no pack or unpack, or does not belong to its compute op.",
    "an unpack whose init is no pack of the same rank with one use.",
    "a list that is not a permutation of those dimensions.",
  ];
  let generates = ["affine", "arith", "linalg", "tensor"];
  let paramNames = ["outer_perm", "inner_perm"];
  let arguments = !con((ins TransformHandleTypeInterface:$target_pack_or_un_pack_op,
      TransformHandleTypeInterface:$target_linalg_op,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$outer_perm,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$inner_perm), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$packed_op,
                      TransformHandleTypeInterface:$pack_op,
                      TransformHandleTypeInterface:$un_pack_op);
  let assemblyFormat = [{
    $target_pack_or_un_pack_op `with_compute_op` `(` $target_linalg_op `)`
    (`outer_perm` `=` $outer_perm^)? (`inner_perm` `=` $inner_perm^)?
    `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<4x6xf32>, %b: tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32> {
      %tiles = linalg.pack %a inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %b
        : tensor<4x6xf32> -> tensor<2x2x2x3xf32>
      %r = linalg.exp ins(%tiles : tensor<2x2x2x3xf32>) outs(%b : tensor<2x2x2x3xf32>)
        -> tensor<2x2x2x3xf32>
      return %r : tensor<2x2x2x3xf32>
    }
  }];
  let exampleSteps = [{
    %pack = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !op
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %new:3 = transform.graft.structured.pack_transpose %pack with_compute_op(%exp)
        inner_perm = [1, 0] : (!op, !op) -> (!op, !op, !op)
  }];
}
