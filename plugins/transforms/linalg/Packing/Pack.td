include "graft/Op.td"
include "Tiling/Common.td.inc"

defvar PackDialects = ["affine", "arith", "complex", "linalg", "scf", "tensor", "ub"];

defvar PackRefusals = [
  "an op on buffers.",
  "a size that is negative or above 2^32, or is a run-time value that is not available at the op.",
  "a packed loop that is only a part of an index, as in a convolution's window."] # OrderRefusals;

defvar PackPayload = [{
    func.func @f(%a: tensor<6x7xf32>, %b: tensor<7x8xf32>, %c: tensor<6x8xf32>)
        -> tensor<6x8xf32> {
      %r = linalg.matmul ins(%a, %b : tensor<6x7xf32>, tensor<7x8xf32>)
                         outs(%c : tensor<6x8xf32>) -> tensor<6x8xf32>
      return %r : tensor<6x8xf32>
    }
  }];

def PackOp : Graft_EachOp<"graft.structured.pack", "::mlir::linalg::LinalgOp",
    [Graft_ConsumesTarget]> {
  let summary = "Lays out the operands of a Linalg op in tiles";
  let description = [{
    `packed_sizes` has one size for each loop, where 0 leaves the loop alone.
    Each other loop gets an inner loop of that size, after all the old ones, and
    each operand that it indexes gets an inner dimension from a `linalg.pack`.
    The results are unpacked again. The handle holds the packed `linalg.generic`.

    A partial tile is filled with a neutral value, chosen as `structured.pad`
    does. If there is none, the body runs in an `scf.if` that skips the padding.
  }];
  let refuses = ["a list that does not have one size for each loop."] # PackRefusals;
  let generates = PackDialects;
  let arguments = (ins TransformHandleTypeInterface:$target,
      Variadic<Transform_AnyHandleOrParamType>:$packed_sizes,
      DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$static_packed_sizes);
  let results = (outs TransformHandleTypeInterface:$packed_op);
  let assemblyFormat = [{
    $target `packed_sizes` `=` custom<DynamicIndexList>($packed_sizes, $static_packed_sizes)
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let examplePayload = PackPayload;
  let exampleSteps = [{
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %packed = transform.graft.structured.pack %matmul packed_sizes = [0, 0, 4] : (!op) -> !op
  }];
}

def PackGreedilyOp : Graft_EachOp<"graft.structured.pack_greedily", "::mlir::Operation *",
    [Graft_ConsumesTarget, Graft_TakesParams, AttrSizedOperandSegments]> {
  let summary = "Finds the loops of a matmul in a Linalg op, and packs them";
  let description = [{
    It takes the last loops that index the operands as a matmul's m, n and k do,
    makes them the innermost, and packs them as `structured.pack` does. Each list
    has an entry for m, for n and for k:

    - `matmul_packed_sizes` has their sizes.
    - `matmul_padded_sizes_next_multiple_of`, which may be left out, makes one
      tile of a whole loop, rounded up to that multiple. Its size must then be 0.
    - `matmul_inner_dims_order` has their places among the three loops.

    The result holds the packed op, or a Linalg op that has no such loops and
    stays as it is. Other ops are left out.
  }];
  let refuses = [
    "a list of another length than 3, and an order that is not a permutation.",
    "a loop with both a size and a multiple."] # PackRefusals;
  let generates = PackDialects;
  let paramNames = ["matmul_padded_sizes_next_multiple_of", "matmul_inner_dims_order"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
      Variadic<Transform_AnyHandleOrParamType>:$matmul_packed_sizes,
      DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$static_matmul_packed_sizes,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$matmul_padded_sizes_next_multiple_of,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$matmul_inner_dims_order), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$packed_op);
  let assemblyFormat = [{
    $target `matmul_packed_sizes` `=`
    custom<DynamicIndexList>($matmul_packed_sizes, $static_matmul_packed_sizes)
    (`matmul_padded_sizes_next_multiple_of` `=` $matmul_padded_sizes_next_multiple_of^)?
    (`matmul_inner_dims_order` `=` $matmul_inner_dims_order^)?
    `` custom<NamedParams>($params, $param_names)
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let examplePayload = PackPayload;
  let exampleSteps = [{
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %packed = transform.graft.structured.pack_greedily %matmul matmul_packed_sizes = [2, 4, 7]
        matmul_inner_dims_order = [0, 2, 1] : (!op) -> !op
  }];
}
