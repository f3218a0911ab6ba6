include "graft/Op.td"

def VectorizeOp : Graft_EachOp<"graft.structured.vectorize", "::mlir::Operation *",
    [Graft_ConsumesTarget]> {
  let summary = "Rewrites a structured op with vector ops";
  let description = [{
    Accepts Linalg ops, `linalg.pack`, `linalg.unpack`, `tensor.pad` and
    `tensor.insert_slice`. Without `vector_sizes` the vectors take the op's
    static shape. With them, the lanes past the op's extents are masked off.
    There is one size for each loop of a Linalg op, and otherwise one for each
    dimension of the packed tensor, of the padded result or of the inserted
    slice. A size in brackets, such as `[[4]]`, is scalable. A size may be a
    param, or a handle to a constant.

    - `vectorize_nd_extract` allows a `tensor.extract` with any number of indices
      in the body.
    - `assume_dynamic_dims_match_vec_sizes` leaves out the masks of dynamic
      extents.
    - `create_named_contraction` turns a named contraction straight into a
      `vector.contract`, unless it casts its inputs in a way that this op cannot.

    An integer division gets the divisor 1 on masked-off lanes. Unless they are
    provably false, these are assumed: a dynamic extent fits its vector size, and
    an inner tile whose size or vector size is known only at run time equals it.
  }];
  let refuses = [
    "an op of another kind, with an extent of zero, or with elements that no vector can hold.",
    "vector sizes that are not positive, are too many or too few, or are missing for a dynamic shape.",
    "a vector size below an extent, or other than an extent that it is assumed to match.",
    "a vector size other than the inner tile that it stands for, in a pack or unpack.",
    "scalable sizes that MLIR does not support for the op, or that would leave lanes of a reduction or a gather unmasked.",
    "an indexing map that is not a projected permutation, but in a 1-D convolution.",
    "a body with an op that has no vector form.",
    "a reduction without a single known combiner, or whose init is not indexed by exactly the parallel loops.",
    "a reduction into a buffer that provably overlaps another operand.",
    "a convolution that narrows its inputs, converts floats to integers, sums `i1` without channels to reduce, or has a dynamic extent other than depthwise channels.",
    "a `tensor.insert_slice` with a stride, and a `tensor.pad` whose value varies.",
  ];
  let generates = ["affine", "arith", "linalg", "memref", "tensor", "ub", "vector"];
  let arguments = (ins TransformHandleTypeInterface:$target,
      Variadic<Transform_AnyHandleOrParamType>:$vector_sizes,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$static_vector_sizes,
      UnitAttr:$vectorize_nd_extract,
      UnitAttr:$assume_dynamic_dims_match_vec_sizes,
      UnitAttr:$create_named_contraction,
      DefaultValuedOptionalAttr<DenseBoolArrayAttr, "{}">:$scalable_sizes);
  let assemblyFormat = [{
    $target oilist(`vector_sizes` custom<DynamicIndexList>(
        $vector_sizes, $static_vector_sizes, $scalable_sizes))
    attr-dict `:` type($target) (`,` type($vector_sizes)^)?
  }];
  let hasVerifier = 1;
  let examplePayload = [{
    func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
      %sum = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>)
                        outs(%b : tensor<?xf32>) -> tensor<?xf32>
      return %sum : tensor<?xf32>
    }
  }];
  let exampleSteps = [{
    %add = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
    transform.graft.structured.vectorize %add vector_sizes [8] : !op
  }];
}
