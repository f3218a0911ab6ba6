include "graft/Op.td"

def LowerPackOp : Graft_EachOp<"graft.structured.lower_pack", "::mlir::linalg::PackOp",
    [Graft_ConsumesTarget]> {
  let summary = "Turns a `linalg.pack` into a pad, a reshape and a transpose";
  let description = [{
    The results are those three ops. A pack that makes only one tile becomes a pad
    and a `tensor.insert_slice`, and leaves the other two handles empty, unless
    `lowerPadLikeWithInsertSlice` is false.
  }];
  let refuses = ["an inner tile whose size is known only at run time."];
  let generates = ["affine", "arith", "complex", "linalg", "tensor", "ub"];
  let arguments = (ins Transform_ConcreteOpType<"linalg.pack">:$target,
                       DefaultValuedAttr<BoolAttr, "true">:$lowerPadLikeWithInsertSlice);
  let results = (outs Transform_ConcreteOpType<"tensor.pad">:$pad_op,
                      Transform_ConcreteOpType<"tensor.expand_shape">:$expand_shape_op,
                      Transform_ConcreteOpType<"linalg.transpose">:$transpose_op);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: tensor<4x6xf32>, %b: tensor<2x6x2xf32>) -> tensor<2x6x2xf32> {
      %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %b
        : tensor<4x6xf32> -> tensor<2x6x2xf32>
      return %r : tensor<2x6x2xf32>
    }
  }];
  let exampleSteps = [{
    %pack = transform.structured.match ops{["linalg.pack"]} in %root
      : (!op) -> !transform.op<"linalg.pack">
    %parts:3 = transform.graft.structured.lower_pack %pack : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">,
          !transform.op<"linalg.transpose">)
  }];
}

def LowerUnPackOp : Graft_EachOp<"graft.structured.lower_unpack", "::mlir::linalg::UnPackOp",
    [Graft_ConsumesTarget]> {
  let summary = "Turns a `linalg.unpack` into a transpose, a reshape and a slice";
  let description = [{
    The results are the `tensor.empty` that takes the transpose, and those three
    ops. The slice is copied into the unpack's destination. An unpack of one tile
    that spans all dimensions becomes only the slice, and leaves the other handles
    empty, unless `lowerUnpadLikeWithExtractSlice` is false. One with no elements
    gives way to its destination.
  }];
  let refuses = ["an unpack whose parts would not be valid IR."];
  let generates = ["arith", "linalg", "tensor"];
  let arguments = (ins Transform_ConcreteOpType<"linalg.unpack">:$target,
                       DefaultValuedAttr<BoolAttr, "true">:$lowerUnpadLikeWithExtractSlice);
  let results = (outs Transform_ConcreteOpType<"tensor.empty">:$empty_op,
                      Transform_ConcreteOpType<"linalg.transpose">:$transpose_op,
                      Transform_ConcreteOpType<"tensor.collapse_shape">:$collapse_shape_op,
                      Transform_ConcreteOpType<"tensor.extract_slice">:$extract_slice_op);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
  let examplePayload = [{
    func.func @f(%a: tensor<2x6x2xf32>, %b: tensor<3x6xf32>) -> tensor<3x6xf32> {
      %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [2] into %b
        : tensor<2x6x2xf32> -> tensor<3x6xf32>
      return %r : tensor<3x6xf32>
    }
  }];
  let exampleSteps = [{
    %unpack = transform.structured.match ops{["linalg.unpack"]} in %root
      : (!op) -> !transform.op<"linalg.unpack">
    %parts:4 = transform.graft.structured.lower_unpack %unpack : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
          !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
  }];
}
