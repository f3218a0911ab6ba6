include "graft/Op.td"

def MapCopyToThreadsOp : Graft_EachOp<"graft.structured.gpu.map_copy_to_threads",
    "::mlir::Operation *", [Graft_ConsumesTarget, Graft_TakesParams]> {
  let summary = "Shares a copy or a padding among the threads of a block";
  let description = [{
    Tiles a `linalg.copy` or a `tensor.pad` into an `scf.forall` that is mapped to
    linear thread ids. Adjacent threads take adjacent vectors of the last dimension,
    of at most `desired_bit_alignment` and 128 bits; narrower ones if that keeps
    all `total_num_threads` busy. The results hold the forall and the tiled op.
  }];
  let refuses = [
    "any other op, and a `tensor.pad` whose value differs from element to element.",
    "a shape that is dynamic or empty, that does not have 1 to 3 dimensions, or that has over 2^24 rows.",
    "a row with more vectors than there are threads.",
    "a copy between buffers that may overlap."
  ];
  let generates = ["affine", "arith", "gpu", "memref", "scf", "tensor"];
  let paramNames = ["total_num_threads", "desired_bit_alignment"];
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            OptionalAttr<I64Attr>:$total_num_threads,
                            OptionalAttr<I64Attr>:$desired_bit_alignment), Graft_Params);
  let results = (outs TransformHandleTypeInterface:$forall_op,
                      TransformHandleTypeInterface:$tiled_op);
  let assemblyFormat = [{
    $target (`total_num_threads` `=` $total_num_threads^)?
    (`desired_bit_alignment` `=` $desired_bit_alignment^)?
    `` custom<NamedParams>($params, $param_names) attr-dict
    `:` functional-type(operands, results)
  }];
  let examplePayload = [{
    func.func @f(%a: tensor<8x16xf32>, %b: tensor<8x16xf32>) -> tensor<8x16xf32> {
      %r = linalg.copy ins(%a : tensor<8x16xf32>) outs(%b : tensor<8x16xf32>) -> tensor<8x16xf32>
      return %r : tensor<8x16xf32>
    }
  }];
  let exampleSteps = [{
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %forall, %tile = transform.graft.structured.gpu.map_copy_to_threads %copy
      total_num_threads = 32 desired_bit_alignment = 128 : (!op) -> (!op, !op)
  }];
}
